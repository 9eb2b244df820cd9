apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-db
data:
  user: {{ b64enc "shop" }}
  password: {{ randAlphaNum 24 | b64enc }}
