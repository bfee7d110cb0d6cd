"""Guarded Deployments beside others who write to them or their pods: autoscalers and injectors."""

from tests.support import eventually
from tests.support.guards import (
    LONG,
    deploy,
    guard_namespace,
    soak,
    starts_stay,
    wait_until_guarded,
    wait_until_taken_back,
)
from tests.support.injector import Injector
from tests.support.workloads import app_template


def from_key(variable, key):
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": "db", "key": key}}}


def test_an_autoscaler_keeps_its_count_and_its_pods_get_what_their_siblings_run(ns, guarding):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    a, b = (deploy(ns, name, "db", guard=soak(LONG)) for name in "ab")
    wait_until_guarded(a, b)
    ns.secret("db", PASSWORD="two")
    a.wait_for_values(PASSWORD="two")
    b.wait_for("Waiting")

    a.scale(2)
    b.scale(3)
    eventually(lambda: (a.serving(), b.serving()), equals=(["two"] * 2, ["one"] * 3))
    starts_stay({a: ["one", "two", "two"], b: ["one"] * 3})
    assert len(b.replica_sets()) == 1

    a.configure(soak(0))
    assert len(b.wait_for_values(PASSWORD="two")) == 3


def test_an_injected_sidecar_sees_the_same_content_and_every_key_that_it_needs(ns, guarding):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one", TOKEN="token")
    sidecars = {
        "a": {"env": [from_key("SIDE_PASSWORD", "PASSWORD")]},
        "b": {"env": [from_key("SIDE_TOKEN", "TOKEN")]},
        "c": {"envFrom": [{"prefix": "SIDE_", "secretRef": {"name": "db"}}]},
    }
    with Injector(ns, sidecars):
        pod = app_template(env=[from_key("PASSWORD", "PASSWORD")])
        a, b, c = (deploy(ns, name, pod=pod, guard=soak(1)) for name in "abc")
        wait_until_guarded(a, b, c)
        a.wait_for_values(PASSWORD="one", SIDE_PASSWORD="one")
        b.wait_for_values(PASSWORD="one", SIDE_TOKEN="token")
        c.wait_for_values(PASSWORD="one", SIDE_TOKEN="token")
        starts_stay({a: ["one"], b: ["one"], c: ["one"]})

        ns.secret("db", PASSWORD="wrong", TOKEN="token")
        wait_until_taken_back(a, b, c, PASSWORD="one")
        assert a.replace_pod() == {"PASSWORD": "one", "SIDE_PASSWORD": "one"}
        assert b.replace_pod() == {"PASSWORD": "one", "SIDE_TOKEN": "token"}
