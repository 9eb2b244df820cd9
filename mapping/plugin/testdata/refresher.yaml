# The refresher has an account of its own, so that the process which renders charts cannot write.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argobridge-refresher
  namespace: "argocd"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argobridge-refresher
  namespace: "argocd"
rules:
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argobridge-refresher
  namespace: "argocd"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argobridge-refresher}
subjects:
- {kind: ServiceAccount, name: argobridge-refresher, namespace: "argocd"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argobridge-refresher
  namespace: "argocd"
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: argobridge-refresher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: argobridge-refresher}
    spec:
      serviceAccountName: argobridge-refresher
      containers:
      - name: refresher
        image: "registry.example.com/argobridge:3"
        command: [argobridge, plugin, refresh, --argo-namespace, "argocd"]
        resources:
          requests: {cpu: 10m, memory: 128Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
