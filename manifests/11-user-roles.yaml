# Whoever may view or edit a namespace may do the same with its Foos and ConfigGuards.
# No one may write a status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foo-viewer
  labels:
    app.kubernetes.io/name: foo-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos, configguards]
    verbs: [get, list, watch]
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos/status, foos/scale, configguards/status]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foo-editor
  labels:
    app.kubernetes.io/name: foo-operator
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos, configguards]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos/scale]
    verbs: [update, patch]
