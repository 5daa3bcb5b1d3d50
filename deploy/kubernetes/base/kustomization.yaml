apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - autoscaler.yaml
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: shardc
    includeSelectors: true
images:
  - name: localhost/shardc
    newTag: 0.7.0
