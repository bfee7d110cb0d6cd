"""Each mistake gets a clear message, and harms nothing."""

import json

from tests.support import eventually, is_ready, template
from tests.support.guards import (
    GUARD,
    GUARDED,
    STAMP,
    config_guard,
    deploy,
    guard_namespace,
    leftovers,
    soak,
    sources_of,
    starts_stay,
    wait_for_guard,
    wait_until_guarded,
    warnings,
)

MALFORMED = ("nonsense", "secret/db=", "secret/db=a=b,,", "pod/db=x", "secret/db=Not A Name", "")


def test_a_config_guard_that_names_no_guarded_workload_says_so(ns, guarding):
    ns.secret("db", PASSWORD="one")
    impossible = ("shop", "pod-shop", "deployment")
    for name in ("deployment-later", *impossible):
        ns.create(config_guard(name, soak(1)))
    plain = deploy(ns, "plain", "db", guard=soak(1))

    wait_for_guard(ns, "deployment-later", "ConfigMissing", message="later")
    for name in impossible:
        wait_for_guard(ns, name, "InvalidSpec")
    plain.wait_for("InvalidSpec", message=GUARD)

    later = deploy(ns, "later", "db", labels={GUARD: "true"})
    wait_until_guarded(later)
    starts_stay({plain: ["one"], later: ["one"]})
    assert plain.get()["metadata"]["generation"] == 1


def test_a_label_with_another_value_is_reported_and_guards_nothing(ns, guarding):
    ns.secret("db", PASSWORD="one")
    shop = deploy(ns, "shop", "db")
    shop.wait_for_values()

    said = ns.kubectl("label", "deployment", "shop", f"{GUARD}=yes").stderr
    assert "Warning" in said and GUARD in said
    eventually(lambda: any(GUARD in each for each in warnings(ns, "Deployment", "shop")))
    guard_namespace(ns, "enabled")
    eventually(lambda: any(GUARD in each for each in warnings(ns, "Namespace", ns.name)))

    other = deploy(ns, "other", "db")
    other.wait_for_values()
    starts_stay({shop: ["one"], other: ["one"]})
    assert leftovers(ns) == []


def test_a_malformed_stamp_is_reported_and_restarts_nothing(ns, guarding):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    shop = deploy(ns, "shop", "db")
    wait_until_guarded(shop)
    before = shop.template()

    said = ns.kubectl("patch", "deployment", "shop", "--patch", json.dumps(stamped("nonsense")))
    assert "Warning" in said.stderr and STAMP in said.stderr
    for stamp in (*MALFORMED, "secret/db=no-such-snapshot"):
        assert shop.patch(stamped(stamp))["spec"]["template"] == before, stamp
    starts_stay({shop: ["one"]})

    marker = {GUARDED: before["metadata"]["labels"][GUARDED]}
    for number, stamp in enumerate(MALFORMED):
        metadata = {"name": f"pod-{number}", "labels": marker, "annotations": {STAMP: stamp}}
        pod = ns.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata} | template("db"))
        assert sources_of(pod) == ["db"], stamp
    eventually(lambda: all(map(is_ready, ns.pods())))
    shop.wait_for("Synced")


def stamped(stamp):
    return {"spec": {"template": {"metadata": {"annotations": {STAMP: stamp}}}}}
