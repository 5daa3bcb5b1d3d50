# In plain text. mtls/ is the same under mutual TLS.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
