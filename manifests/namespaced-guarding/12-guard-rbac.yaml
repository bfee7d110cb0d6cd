# What guarding needs outside the watched namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foo-operator-guard
  labels:
    app.kubernetes.io/name: foo-operator
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [foo-operator]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: foo-operator-guard
  labels:
    app.kubernetes.io/name: foo-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foo-operator-guard}
subjects:
  - {kind: ServiceAccount, name: controller-manager, namespace: foo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: foo-operator-certificate
  namespace: foo-system
  labels:
    app.kubernetes.io/name: foo-operator
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [foo-operator-webhook]
    verbs: [get, patch]
  # RBAC cannot limit a create to one name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: foo-operator-certificate
  namespace: foo-system
  labels:
    app.kubernetes.io/name: foo-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: foo-operator-certificate}
subjects:
  - {kind: ServiceAccount, name: controller-manager, namespace: foo-system}
