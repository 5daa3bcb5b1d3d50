# Needs the secret shardc-tls, with tls.crt, tls.key, and the ca.crt that signs clients.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target:
      kind: Deployment
      name: shardc
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --tls-cert=/etc/shardc/tls/tls.crt
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --tls-key=/etc/shardc/tls/tls.key
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --tls-client-ca=/etc/shardc/tls/ca.crt
  - path: secret-volume.yaml
