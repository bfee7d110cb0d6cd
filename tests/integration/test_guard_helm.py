"""`examples/chart/` in a guarded namespace, under the real Helm 3 and Helm 4."""

import pytest

from tests.support import eventually
from tests.support.guards import (
    Workload,
    guard_namespace,
    leftovers,
    starts_of,
    starts_stay,
    wait_until_guarded,
    wait_until_taken_back,
)
from tests.support.helm import MAJORS, RELEASE, Helm
from tests.support.trials import NEW_IMAGE, takers

pytestmark = pytest.mark.slow

OWN_GUARDS = {"configGuard.enabled": "true", "configGuard.soakSeconds": 1}


@pytest.fixture(params=MAJORS)
def helm(request, ns, guarding):
    # Helm writes the Secret first. On a busy machine the Deployments take a while to follow.
    ns.settings(settleSeconds=2)
    return Helm(ns, request.param)


@pytest.fixture
def apps(ns):
    return [Workload(ns, f"{RELEASE}-{component}") for component in ("api", "web", "worker")]


def wait_until_all_run(apps, **values):
    __tracebackhide__ = True
    for app in apps:
        app.wait_for_values(**values)
    wait_until_guarded(*apps)


def one_more_start(apps, password):
    return {app: [*app.starts(), password] for app in apps}


def uninstall_leaves_nothing(ns, helm):
    __tracebackhide__ = True
    helm.run("uninstall")
    eventually(lambda: leftovers(ns) + ns.list("deployments") + ns.pods(), equals=[])


def test_a_release_is_installed_upgraded_rolled_back_and_uninstalled(ns, helm, apps):
    api, *others = apps
    guard_namespace(ns)
    helm.deploy(OWN_GUARDS | {"password": "one"}, "--wait")
    wait_until_guarded(*apps)
    helm.deploy(OWN_GUARDS | {"password": "one"})
    starts_stay({app: ["one"] for app in apps})

    helm.deploy(OWN_GUARDS | {"password": "two"})
    wait_until_all_run(apps, PASSWORD="two")
    assert takers(ns, PASSWORD="two")[0] == api.name
    assert api.starts() == ["one", "two"]

    helm.deploy(OWN_GUARDS | {"password": "wrong"})
    wait_until_taken_back(api, *others, PASSWORD="two")
    before = starts_of(*apps)
    helm.deploy(OWN_GUARDS | {"password": "wrong"})
    starts_stay(before)

    helm.run("rollback", 3)
    wait_until_all_run(apps, PASSWORD="two")
    assert takers(ns, PASSWORD="wrong") == [api.name]

    expected = one_more_start(apps, "two")
    helm.deploy(OWN_GUARDS | {"password": "two", "image": NEW_IMAGE, "settings.FEATURE": "new"})
    wait_until_all_run(apps, FEATURE="new")
    starts_stay(expected)
    assert [app.images() for app in apps] == [{NEW_IMAGE}] * 3

    expected = one_more_start(apps, "two")
    helm.run("rollback")
    eventually(lambda: [app.serving("FEATURE") for app in apps], equals=[[None]] * 3)
    wait_until_guarded(*apps)
    starts_stay(expected)
    assert [app.images() for app in apps] == [{"nginx:stable"}] * 3

    uninstall_leaves_nothing(ns, helm)


def test_a_running_release_is_guarded_and_survives_a_failed_atomic_upgrade(ns, helm, apps):
    helm.deploy({"password": "one"})
    for app in apps:
        app.wait_for_values(PASSWORD="one")
    guard_namespace(ns)
    wait_until_guarded(*apps)
    helm.deploy({"password": "one"})
    starts_stay({app: ["one", "one"] for app in apps})

    atomic = "--atomic" if helm.major == 3 else "--rollback-on-failure"
    broken = {"password": "two", "image": "example/unpullable:2"}
    failure = helm.deploy(broken, atomic, "--timeout=5s", succeeds=False)
    assert "rolled back" in failure.stderr
    assert ns.data("secret", RELEASE) == {"PASSWORD": "one"}
    wait_until_all_run(apps, PASSWORD="one")
    assert takers(ns, PASSWORD="two") == []

    uninstall_leaves_nothing(ns, helm)
