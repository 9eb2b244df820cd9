apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-{{ .Values.stage }}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source: {repoURL: "https://git.example.com/fleet.git", path: shop}
