apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: argobridge-repositories, namespace: argocd}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argobridge-repositories, namespace: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argobridge-repositories}
subjects: [{kind: ServiceAccount, name: argobridge, namespace: argobridge}]
