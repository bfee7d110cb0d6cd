"""Guarded workloads that share the Secret `db`, before and after a change to it is rejected."""

from tests.support.guards import deploy, guard_namespace, wait_until_guarded, wait_until_taken_back


def start_guarded(ns, *more_sources, names="abc", **options):
    """With PASSWORD=one, in a guarded namespace. The options are those of `deploy`."""
    __tracebackhide__ = True
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    workloads = [deploy(ns, name, "db", *more_sources, **options) for name in names]
    wait_until_guarded(*workloads)
    return workloads


def reject(ns, workloads):
    """PASSWORD=wrong fails on the first, and holds the others."""
    __tracebackhide__ = True
    ns.secret("db", PASSWORD="wrong")
    wait_until_taken_back(*workloads, PASSWORD="one")


def starts_on(password, workloads):
    """How many pods each has ever started with this password. Those with none are left out."""
    counts = {workload.name: workload.starts().count(password) for workload in workloads}
    return {name: count for name, count in counts.items() if count}
