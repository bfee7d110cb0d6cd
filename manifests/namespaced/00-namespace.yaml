apiVersion: v1
kind: Namespace
metadata:
  name: foo-system
  labels:
    app.kubernetes.io/name: foo-operator
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
