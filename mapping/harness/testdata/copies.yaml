---
# This makes the copy in the cluster, with the credentials of the original:
# kubectl -n argocd get secret shared -o json | kubectl patch --local -f - --type json -o json -p '[{"op":"replace","path":"/metadata","value":{"labels":{"argocd.argoproj.io/secret-type":"repository"},"name":"shared-a","namespace":"argocd"}},{"op":"add","path":"/data/name","value":"c2hhcmVk"},{"op":"add","path":"/data/project","value":"YQ=="}]' | kubectl create -f -
apiVersion: v1
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: repository
  name: shared-a
  namespace: argocd
stringData:
  enableLfs: "true"
  name: shared
  newKey:
  - replace this list by the value in shared
  password:
  - replace this list by the value in shared
  project: a
  proxy:
  - replace this list by the value in shared
  url: https://git.example.com/shared.git
  username:
  - replace this list by the value in shared
---
# This makes the copy in the cluster, with the credentials of the original:
# kubectl -n argocd get secret shared -o json | kubectl patch --local -f - --type json -o json -p '[{"op":"replace","path":"/metadata","value":{"labels":{"argocd.argoproj.io/secret-type":"repository"},"name":"shared-b-972132f5","namespace":"argocd"}},{"op":"add","path":"/data/name","value":"c2hhcmVk"},{"op":"add","path":"/data/project","value":"Yg=="}]' | kubectl create -f -
apiVersion: v1
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: repository
  name: shared-b-972132f5
  namespace: argocd
stringData:
  enableLfs: "true"
  name: shared
  newKey:
  - replace this list by the value in shared
  password:
  - replace this list by the value in shared
  project: b
  proxy:
  - replace this list by the value in shared
  url: https://git.example.com/shared.git
  username:
  - replace this list by the value in shared
