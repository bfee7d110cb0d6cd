# kubectl label namespace default samplecontroller.k8s.io/guard=true
# helm install shop examples/chart
# helm upgrade shop examples/chart --set password=second-password

components: [api, web, worker]
replicas: 1
image: nginx:stable
password: first-password
# More keys of the Secret, and so more environment variables.
settings: {}

# Without ConfigGuards of its own, the release gets ones with the default options.
configGuard:
  enabled: false
  soakSeconds: 60
