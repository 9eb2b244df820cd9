apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: {kind: Deployment, name: argobridge}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --repository-secrets}
