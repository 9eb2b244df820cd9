apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: argobridge}
rules:
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list, watch, patch]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases/status], verbs: [patch]}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [list, watch]
  # Values, and the credentials of sources.
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch]}
  # To see which objects Helm keeps, and to annotate them. An Application with one of another kind does not prune.
  - {apiGroups: ["*"], resources: ["*"], verbs: [get]}
  - apiGroups: [""]
    resources: [configmaps, namespaces, persistentvolumeclaims, persistentvolumes, secrets, serviceaccounts, services]
    verbs: [patch]
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [patch]}
  # To find Argo CD; not needed with --argo-namespace.
  - {apiGroups: [""], resources: [services], verbs: [list]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # To guard the metrics; not needed while they are off.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: argobridge}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argobridge}
subjects: [{kind: ServiceAccount, name: argobridge, namespace: argobridge}]
---
# This Role and its binding belong in the namespace of the Applications.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: argobridge, namespace: argocd}
rules:
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argobridge, namespace: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argobridge}
subjects: [{kind: ServiceAccount, name: argobridge, namespace: argobridge}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: argobridge-leader, namespace: argobridge}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argobridge-leader, namespace: argobridge}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argobridge-leader}
subjects: [{kind: ServiceAccount, name: argobridge, namespace: argobridge}]
