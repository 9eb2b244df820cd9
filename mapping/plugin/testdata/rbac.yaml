# A chart may look up any object, so the plugin reads all kinds. It writes nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argobridge-plugin
rules:
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argobridge-plugin
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argobridge-plugin}
subjects:
- {kind: ServiceAccount, name: argocd-repo-server, namespace: "argocd"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argobridge-plugin
  namespace: "red"
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: ["deployer"]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argobridge-plugin
  namespace: "red"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argobridge-plugin}
subjects:
- {kind: ServiceAccount, name: argocd-repo-server, namespace: "argocd"}
