apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- refresher.yaml
configMapGenerator:
- name: argobridge-plugin
  namespace: "argocd"
  files: [plugin.yaml]
  options:
    disableNameSuffixHash: true
