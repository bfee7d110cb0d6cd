"""Ordinary Deployments, guarded through the webhook's real Service, which two replicas serve."""

from collections import Counter

import pytest

from tests.e2e.shop import SERVICE, TEMPLATE, Client, call, restarts
from tests.support import eventually, is_ready, uids
from tests.support.guards import (
    deploy,
    guard_namespace,
    soak,
    sources_of,
    wait_until_guarded,
)

pytestmark = pytest.mark.timeout(600)


def serve(ns, name, replicas):
    """Returns the workload and the URL of its Service, once that answers."""
    workload = deploy(ns, name, pod=TEMPLATE, guard=soak(5), replicas=replicas, minReadySeconds=2)
    spec = SERVICE["spec"] | {"selector": {"app": name}}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}
    url = f"http://{ns.create(service)['spec']['clusterIP']}/"
    eventually(lambda: call(url), equals="first", timeout=120)
    workload.wait_for_rollout()
    return workload, url


def wait_until_on_snapshots(*workloads):
    wait_until_guarded(*workloads)
    for workload in workloads:
        eventually(lambda w=workload: {sources_of(p)[0] for p in w.pods()} <= w.snapshots())


def admitted_sources(ns, workload):
    """What one more pod of its own would read. A dry run meets the webhook as a real pod does."""
    pod = {"apiVersion": "v1", "kind": "Pod"} | workload.template()
    running = workload.pods()[0]["metadata"]
    pod["metadata"] |= {key: running[key] for key in ("labels", "ownerReferences")}
    pod["metadata"]["name"] = "probe"
    return sources_of(ns.create(pod, dryRun="All"))


def test_no_request_is_lost_to_enrolment_a_bad_secret_or_its_correction(ns, replicas):
    ns.secret("db", PASSWORD="first")
    cart, cart_url = serve(ns, "cart", replicas=2)
    shop, shop_url = serve(ns, "shop", replicas=1)

    with Client(cart_url) as of_cart, Client(shop_url) as of_shop:
        guard_namespace(ns)
        wait_until_on_snapshots(cart, shop)
        serving = uids(ns.pods())

        ns.secret("db", PASSWORD="wrong")
        [crashing] = eventually(lambda: [pod for pod in cart.pods() if restarts([pod])])
        cart.wait_for("ConfigRolledBack", message=crashing["metadata"]["name"])
        shop.wait_for("HeldBack", message="cart")
        eventually(lambda: uids(ns.pods()), equals=serving)
        assert restarts(ns.pods()) == 0
        assert len(shop.replica_sets()) == 2, "as it was found, and on its first snapshot"

        # The Secret is still wrong, so without the webhook this pod would crash.
        shop.scale(2)
        eventually(lambda: [is_ready(pod) for pod in shop.pods()], equals=[True, True])
        assert set(of_cart.replies) == set(of_shop.replies) == {"first"}

        stamps = {workload: workload.stamp() for workload in (cart, shop)}
        ns.secret("db", PASSWORD="second")
        for workload, stamp in stamps.items():
            workload.wait_for_new_stamp(stamp)
            wait_until_guarded(workload)
        eventually(lambda: len(ns.pods()), equals=4)

    assert set(of_cart.replies) == set(of_shop.replies) == {"first", "second"}
    assert restarts(replicas.pods()) == 0


def test_no_pod_bypasses_the_webhook_while_each_replica_in_turn_is_deleted(ns, replicas):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="first")
    shop, _ = serve(ns, "shop", replicas=1)
    wait_until_on_snapshots(shop)
    [snapshot] = shop.snapshots()
    admitted = Counter()

    def admit_pods_until_gone(replica):
        def gone():
            for _ in range(20):
                admitted.update(admitted_sources(ns, shop))
            return uids([replica]).isdisjoint(uids(replicas.pods()))

        eventually(gone)

    # The API server keeps its connection, so only deleting both surely hits the one that it calls.
    for replica in replicas.pods():
        replicas.kubectl("delete", replica, "--wait=false")
        admit_pods_until_gone(replica)
        replicas.wait_ready()

    print(f"pods admitted: {dict(admitted)}")
    assert set(admitted) == {snapshot}
