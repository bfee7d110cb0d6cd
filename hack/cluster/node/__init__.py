"""A stand-in for the kubelet: it runs nothing, and reports pod statuses so that Deployments roll.

Like a kubelet it reads the values that a pod can see once, when the pod starts: `env`, `envFrom`,
volumes and projections, init containers included. The first row that fits decides.

    the pod has                              it becomes
    a nodeSelector                           Pending, Unschedulable
    `unpullable` in an image                 Pending, ImagePullBackOff
    a required source or key missing         Pending, CreateContainerConfigError, until it appears
    `crash` or `wrong` in a value            Running, CrashLoopBackOff, 3 restarts within a second
    `unready` in a value                     Running, never ready
    none of these                            Running and ready

A ConfigMap named `simulated-node` steers the pods of its namespace. Lists have one entry a line.

    revoked          values that crash the pods which hold them, running ones too, until removed
    allowed          values that do no harm despite the words above
    hold             names of Foos, or `*`, whose new pods stay Pending (ContainerCreating)
    unschedulable    the same, but Unschedulable
    backdateSeconds  pods that are not ready claim to have turned so this much earlier

The namespace `foo-system` is left alone, because the operator runs as a local process instead.
"""
