# The metrics name Foos of every namespace and ask for no credentials, so only Prometheus gets in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: foo-operator
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: foo-operator
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
        - namespaceSelector:
            matchLabels:
              metrics: enabled
    # No selector can name the kubelet or the API server, so these two are open to anyone.
    - ports: [{port: probes}, {port: webhook}]
