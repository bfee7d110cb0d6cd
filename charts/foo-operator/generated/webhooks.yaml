# Do not edit: `make generate` writes this from crds/ and manifests/.
- name: pods.samplecontroller.k8s.io
  clientConfig:
    service: {namespace: foo-system, name: webhook, port: 443, path: /pods}
  rules:
  - operations: [CREATE]
    apiGroups: ['']
    apiVersions: [v1]
    resources: [pods]
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, foo-system]
  objectSelector:
    matchExpressions:
    - {key: samplecontroller.k8s.io/guarded, operator: Exists}
  sideEffects: None
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
- name: guarded-namespaces.samplecontroller.k8s.io
  clientConfig:
    service: {namespace: foo-system, name: webhook, port: 443}
  rules:
  - operations: [CREATE, UPDATE]
    apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets]
    scope: Namespaced
  - operations: [CREATE, UPDATE]
    apiGroups: [batch]
    apiVersions: [v1]
    resources: [cronjobs]
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, foo-system]
    - key: samplecontroller.k8s.io/guard
      operator: In
      values: ['true']
  matchConditions:
  - {name: not-the-operator, expression: 'request.userInfo.username != ''system:serviceaccount:foo-system:controller-manager'''}
  - {name: has-no-controller, expression: '!has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(owner,
      has(owner.controller) && owner.controller)'}
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
- name: labelled-workloads.samplecontroller.k8s.io
  clientConfig:
    service: {namespace: foo-system, name: webhook, port: 443}
  rules:
  - operations: [CREATE, UPDATE]
    apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets]
    scope: Namespaced
  - operations: [CREATE, UPDATE]
    apiGroups: [batch]
    apiVersions: [v1]
    resources: [cronjobs]
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, foo-system]
    - key: samplecontroller.k8s.io/guard
      operator: NotIn
      values: ['true']
  matchConditions:
  - {name: not-the-operator, expression: 'request.userInfo.username != ''system:serviceaccount:foo-system:controller-manager'''}
  - {name: has-no-controller, expression: '!has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(owner,
      has(owner.controller) && owner.controller)'}
  - {name: labelled-or-marked, expression: '[object, oldObject].exists(each, each != null && ( ''samplecontroller.k8s.io/guard''
      in each.metadata.?labels.orValue({}) || ''samplecontroller.k8s.io/guarded'' in each.spec.?jobTemplate.spec.orValue(each.spec).template.?metadata.labels.orValue({})))'}
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
