apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - rbac.yaml
# To let the controller keep repository Secrets:
# components: [repository-secrets]
images:
  - name: argobridge-controller
    newTag: latest # and newName: where you pushed it
