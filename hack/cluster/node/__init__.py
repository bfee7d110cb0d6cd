"""A stand-in for the kubelet: it runs nothing, and reports pod statuses so that workloads roll.

Like a kubelet it reads the values that a pod can see once, when the pod starts: `env`, `envFrom`,
volumes and projections, init containers included. The first row that fits decides.

    the pod has                              it becomes
    a nodeSelector                           Pending, Unschedulable
    `unpullable` in an image                 Pending, ImagePullBackOff
    a required source or key missing         Pending, CreateContainerConfigError, until it appears
    `crash` or `wrong` in a value            Running, CrashLoopBackOff, 3 restarts within a second
    `unready` in a value                     Running, never ready
    `bloat-memory` in a value                ready for a second, then Evicted for its use of memory
    `bloat` in a value                       the same, for its use of disk
    none of these                            Running and ready

A Job's pod, which is any whose `restartPolicy` is not `Always`, has Succeeded a moment after it
became ready. Under `Never` it is Failed, with exit code 1, where another would crash-loop.

A pod's workload is named by the Foo's label or else by its label `app`.

A ConfigMap named `simulated-node` steers the pods of its namespace. Lists have one entry a line.

    revoked          values that crash the pods which hold them, running ones too, until removed
    revokedForNew    the same, but pods that had started before keep serving
    hanging          values on which a pod's first init container, or else a Job's pod, runs on
                     until they are removed. Sidecars do not count as init containers
    allowed          values that do no harm despite the words above
    hold             names of workloads, or `*`, whose new pods stay Pending (ContainerCreating)
    unschedulable    the same, but Unschedulable
    pulling          the same, but init containers finish and sidecars run (PodInitializing)
    lost             names of pods whose node is lost, until removed: only `Ready` turns False
    shutDown         names of pods that a node's shutdown ends: Failed, with DisruptionTarget
    preempted        the same, but the scheduler ends them, and then deletes them
    backdateSeconds  pods that are not ready claim to have turned so this much earlier; lost ones
                     and sidecars beside a pull also claim to have started that much earlier

An evicted or shut down pod stays, as Failed, beside the one that replaces it.

There are two Node objects, so a DaemonSet has two pods. No pod is bound to one, so a deleted pod is
gone at once.

The namespace `foo-system` is left alone, because the operator runs as a local process instead.
"""
