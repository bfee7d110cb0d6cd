# Whoever may view or edit a namespace may do the same with its Foos. No one gets the status.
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
    resources: [foos]
    verbs: [get, list, watch]
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos/status, foos/scale]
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
    resources: [foos]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [samplecontroller.k8s.io]
    resources: [foos/scale]
    verbs: [update, patch]
