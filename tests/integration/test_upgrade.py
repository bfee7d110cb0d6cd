"""An upgrade from the first release restarts no pod, loses no verdict and strands no Foo.

tests/support/release.py says how the stories are run.
"""

import pytest

from tests.support import eventually, template, uids
from tests.support.plugin import plugin
from tests.support.release import Release, upgrade
from tests.support.rollouts import LONG_SOAK, end_soak, settled, start
from tests.support.trials import NEW_IMAGE, takers, wait_for_new_image

pytestmark = pytest.mark.slow

FIRST_RELEASE = "2daebd6"
NO_SOAK = {"soakSeconds": 0}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(FIRST_RELEASE, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def private_cluster(release):
    with release.cluster() as cluster:
        yield cluster


def change(ns, password, **others):
    ns.secret("db", PASSWORD=password)
    ns.wait_for_values("a", PASSWORD=password, **others)
    return settled(ns)


def fail_and_keep_the_pods(ns, pods):
    ns.secret("db", PASSWORD="wrong")
    ns.wait_for("a", "ConfigRolledBack")
    eventually(lambda: uids(ns.pods()), equals=pods)


def soak(ns):
    start(ns, "a", "b", rollout=LONG_SOAK)
    ns.secret("db", PASSWORD="two")
    ns.wait_for_values("a", PASSWORD="two")
    ns.wait_for("a")
    ns.wait_for("b", "Waiting")


def synced_with_a_history(ns):
    start(ns, "a", rollout=NO_SOAK)
    change(ns, "two")
    yield
    change(ns, "three")
    plugin(ns, "rollback", "a", "--to", "1")
    ns.wait_for_values("a", PASSWORD="one")


def soaking_and_waiting_then_good(ns):
    soak(ns)
    yield
    end_soak(ns, "a")
    ns.wait_for_good("a", 2)
    ns.wait_for_values("b", PASSWORD="two")


def soaking_and_waiting_then_bad(ns):
    soak(ns)
    yield
    ns.steer(revoked="two")
    ns.wait_for("a", "ConfigRolledBack")
    ns.wait_for_values("a", PASSWORD="one")
    ns.wait_for("b", "HeldBack")
    assert takers(ns, PASSWORD="two") == ["a"]


def rolled_back_and_held(ns):
    fail_and_keep_the_pods(ns, start(ns, "a", "b", rollout=NO_SOAK))
    ns.wait_for("b", "HeldBack")
    yield
    assert takers(ns, PASSWORD="wrong") == ["a"]
    ns.steer(allowed="wrong")
    ns.annotate("a", "promote", "now")
    for name in "ab":
        ns.wait_for_values(name, PASSWORD="wrong")
    settled(ns)


def pinned(ns):
    start(ns, "a", rollout=NO_SOAK)
    change(ns, "two")
    ns.annotate("a", "pinned-revision", "1")
    ns.wait_for_values("a", PASSWORD="one")
    ns.wait_for("a", "Pinned")
    yield
    ns.annotate("a", "pinned-revision", None)
    ns.wait_for_values("a", PASSWORD="two")
    settled(ns)


def halted(ns):
    pods = start(ns, "a", rollout={"onFailure": "Halt"})
    ns.secret("db", PASSWORD="wrong")
    ns.wait_for("a", "RolloutFailed")
    yield
    assert change(ns, "one") == pods


def two_sources(ns):
    ns.foo(
        "a", ns.secret("db", PASSWORD="one"), ns.config_map("flags", MODE="old"), rollout=NO_SOAK
    )
    settled(ns)
    pods = change(ns, "two", MODE="old")
    yield
    fail_and_keep_the_pods(ns, pods)
    change(ns, "three", MODE="old")
    ns.config_map("flags", MODE="new")
    ns.wait_for_values("a", PASSWORD="three", MODE="new")


def no_sources(ns):
    ns.foo("a")
    ns.wait_for("a")
    yield
    ns.edit("a", template=template(image=NEW_IMAGE))
    wait_for_new_image(ns, "a")
    ns.wait_for("a")


def labels_and_annotations(ns):
    metadata = {"labels": {"team": "shop"}, "annotations": {"checksum/config": "abc"}}
    pods = start(ns, "a", template=template("db") | {"metadata": metadata}, rollout=NO_SOAK)
    yield
    fail_and_keep_the_pods(ns, pods)
    change(ns, "two")
    [pod] = ns.pods("a")
    for field, given in metadata.items():
        assert given.items() <= pod["metadata"][field].items()


STORIES = (
    synced_with_a_history,
    soaking_and_waiting_then_good,
    soaking_and_waiting_then_bad,
    rolled_back_and_held,
    pinned,
    halted,
    two_sources,
    no_sources,
    labels_and_annotations,
)


def test_foos_in_every_state_last_through_an_upgrade_and_go_on(
    release, private_cluster, make_namespace, make_operator
):
    namespaces = {story: make_namespace(story.__name__.replace("_", "-")) for story in STORIES}
    stories = {ns: story(ns) for story, ns in namespaces.items()}
    upgrade(release, private_cluster, lambda: make_operator(namespaces=[]), stories)
