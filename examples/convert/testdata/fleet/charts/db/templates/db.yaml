apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations: {helm.sh/resource-policy: keep}
data:
  password: {{ randAlphaNum 16 | b64enc }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "registry.example.com/db:1"}]
