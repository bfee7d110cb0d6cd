"""`kubectl foo` on guarded workloads."""

import json

import pytest

from foo_operator.plugin import status, steer
from foo_operator.plugin.errors import PluginError
from foo_operator.plugin.release import release
from tests.support import eventually
from tests.support.guards import (
    GUARD,
    config_guard,
    deploy,
    guard_namespace,
    soak,
    wait_until_guarded,
)
from tests.support.kinds import KINDS
from tests.support.plugin import call, holder_of, plugin
from tests.support.stream import account
from tests.support.trials import NEW_IMAGE


@pytest.fixture
def shown(ns, capsys):
    def show(name=None, **options):
        capsys.readouterr()
        call(ns, status.show, name, output="json", **options)
        return json.loads(capsys.readouterr().out)

    return show


def test_every_kind_is_shown_and_steered_with_the_role_edit(ns, guarding, shown):
    editor = holder_of(ns, "edit")
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    shop, *_ = (deploy(ns, kind.lower(), "db", kind=kind, guard=soak(0)) for kind in KINDS)
    ns.create(config_guard("deployment-later", {}))
    call(ns, status.follow, None, 60, kubeconfig=editor)
    wait_until_guarded(shop)

    ns.secret("db", PASSWORD="two")
    call(ns, status.follow, None, 60, kubeconfig=editor)
    assert shop.serving() == ["two"]
    for kind in KINDS:
        report = shown(f"{kind}/{kind}".lower(), kubeconfig=editor)
        assert (report["kind"], report["revision"], report["forbidden"]) == (kind, 2, [])
        assert {pod["revision"] for pod in report["pods"]} == (set() if kind == "CronJob" else {2})

    name = "deployment/deployment"
    pinned = plugin(ns, "rollback", "deploy/deployment", kubeconfig=editor)
    assert pinned.stdout.startswith("Deployment deployment is pinned to revision 1")
    shop.wait_for_values(PASSWORD="one")
    call(ns, steer.set_suspended, name, True, kubeconfig=editor)
    assert shop.guard()["spec"]["suspend"] is True
    call(ns, steer.set_suspended, name, False, kubeconfig=editor)
    call(ns, steer.promote, name, kubeconfig=editor)
    call(ns, status.follow, name, 60, kubeconfig=editor)
    assert shop.serving() == ["two"]


def test_wait_is_not_fooled_by_a_guards_status_that_lags(ns, guarding, shown):
    viewer = holder_of(ns, "view")
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    shop = deploy(ns, "shop", "db")
    ns.foo("till", "db", rollout={"wave": 1})
    wait_until_guarded(shop)
    ns.wait_for_good("till")
    assert shown("deployment/shop", kubeconfig=viewer)["state"] == "Done"

    ns.secret("db", PASSWORD="wrong")
    for name, reason in (("deployment/shop", "ConfigRolledBack"), ("till", "HeldBack")):
        with pytest.raises(PluginError, match=f"is stalled: {reason}"):
            call(ns, status.follow, name, 60)

    guarding.kill()
    ns.secret("db", PASSWORD="two")
    assert [shown(name)["state"] for name in ("deployment/shop", "till")] == ["Waiting"] * 2
    ns.secret("db", PASSWORD="wrong")
    shop.set_image(NEW_IMAGE)
    for kubeconfig in (None, viewer):
        report = shown("deployment/shop", kubeconfig=kubeconfig)
        assert report["state"] == "Waiting" and "edit of Deployment shop" in report["unnoticed"]
    eventually(lambda: any(pod["bypassed"] for pod in shown("deployment/shop")["pods"]))
    assert "started without their snapshots" in plugin(ns, "status", "deploy/shop").stderr


def test_a_workload_without_a_guard_is_waited_for_or_explained(ns, shown):
    ns.foo("till")
    deploy(ns, "plain", "db", replicas=0)
    deploy(ns, "bare", labels={GUARD: "true"}, replicas=0)
    deploy(ns, "new", "db", labels={GUARD: "true"}, replicas=0)

    assert [item["name"] for item in shown()["items"]] == ["till", "deployment/new"]
    assert "yet to make its ConfigGuard" in shown("deployment/new")["unnoticed"]
    only_foos = account(ns, ("samplecontroller.k8s.io", "foos", "list"))
    listed = shown(kubeconfig=ns.cluster.write_kubeconfig(only_foos))
    assert [item["name"] for item in listed["items"]] == ["till"]

    for command, arguments, message in (
        (status.follow, ("deployment/new", 0.1), "timed out"),
        (status.follow, ("deployment/plain", 60), f"is not guarded.*kubectl label.*{GUARD}=true"),
        (status.show, ("deployment/bare",), "names no Secret or ConfigMap"),
        (status.show, ("cronjob/plain",), "there is no CronJob plain"),
        (status.show, ("configguard/plain",), "names no workload"),
        (steer.promote, ("configguard/deployment-new",), "yet to make the ConfigGuard"),
        (release, ("deployment/new", False, None), f"remove the label.*{GUARD}-"),
    ):
        with pytest.raises(PluginError, match=message):
            call(ns, command, *arguments)
