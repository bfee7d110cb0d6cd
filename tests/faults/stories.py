"""What a user does while the faults strike, and how it must end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tests.faults.end_state import OWNED, pod_starts
from tests.support import FOO_LABEL, eventually, is_ready, reason, template

SOAK_SECONDS = 1
TEAM = ("first", "second", "third")
# A fault can cost the operator a timeout and then a backoff, of about 30 s each.
PATIENCE_SECONDS = 120


class End(NamedTuple):
    reason: str
    password: str
    """What its pods run."""
    starts: dict[str, int]
    """How many pods ever started, by password."""


@dataclass(frozen=True)
class Story:
    name: str
    before: tuple[str, ...]
    """The Foos that run when it begins."""
    act: Callable
    """Waits for nothing that the operator does."""
    ends: dict[str, End]

    def set_scene(self, ns):
        ns.secret("db", PASSWORD="one")
        ns.config_map("site", SITE=ns.name)
        for name in self.before:
            create_foo(ns, name)
        for name in self.before:
            ns.wait_for_good(name)
            ns.wait_for(name)

    def wait_for_end(self, ns):
        def ended():
            foos = {foo["metadata"]["name"]: foo for foo in ns.list("foos")}
            assert {name: reason(foo) for name, foo in foos.items()} == {
                name: end.reason for name, end in self.ends.items()
            }
            for name, end in self.ends.items():
                config = foos[name]["status"]["config"]
                assert config["current"] == config["lastGood"], config
                pods = ns.pods(name)
                assert len(pods) == 2 and all(map(is_ready, pods)), f"the pods of {name}"
                assert {ns.seen_by(pod)["PASSWORD"] for pod in pods} == {end.password}

        eventually(ended, f"the end of {self.name}", timeout=PATIENCE_SECONDS)

    def check_order(self, ns):
        """No Foo got the new password before the first had soaked with it."""
        starts = [start for start in pod_starts(ns) if start.password == "two"]
        if self.before == TEAM and starts:
            proven = max(start.time for start in starts if start.foo == "first") + SOAK_SECONDS
            # The operator's record of when a soak began may be rounded to the second.
            assert all(start.time > proven - 1 for start in starts if start.foo != "first"), starts


def create_foo(ns, name):
    pod = template("db", "configmap/site")
    pod["spec"]["containers"][0]["env"] = [{"name": "FOO", "value": name}]
    backend = {"service": {"name": name, "port": {"number": 80}}}
    ns.foo(
        name,
        replicas=2,
        template=pod,
        service={"spec": {"ports": [{"port": 80}]}},
        ingress={"spec": {"defaultBackend": backend}},
        # No history, so that a rollout also prunes.
        rollout={"soakSeconds": SOAK_SECONDS, "revisionHistoryLimit": 0},
    )


def wait_until_collected(ns, selector=FOO_LABEL):
    eventually(
        lambda: [
            f"{kind}/{found['metadata']['name']}"
            for kind in (*OWNED, "replicasets", "pods")
            for found in ns.list(kind, labelSelector=selector)
        ],
        "nothing is orphaned",
        equals=[],
        timeout=PATIENCE_SECONDS,
    )


def _set_password(value):
    return lambda ns: ns.secret("db", PASSWORD=value)


def _delete_and_recreate(ns):
    for name in ("gone", "reborn"):
        ns.delete("foo", name)
    wait_until_collected(ns, f"{FOO_LABEL} in (gone,reborn)")
    create_foo(ns, "reborn")
    ns.delete("service", "robbed")
    ns.delete("deployment", "robbed")
    ns.delete("configmap", "site")
    ns.config_map("site", SITE=ns.name)


_UNTOUCHED = {"one": 2}
_ROLLED_OUT = End("Synced", "two", {"one": 2, "two": 2})
_ROLLED_BACK = End("ConfigRolledBack", "one", {"one": 2, "wrong": 1})
_HELD = End("HeldBack", "one", _UNTOUCHED)
_STARTED_OVER = End("Synced", "one", {"one": 4})

CREATION = Story(
    "creation", (), lambda ns: create_foo(ns, "shop"), {"shop": End("Synced", "one", _UNTOUCHED)}
)
ROLLOUT = Story("rollout", ("shop",), _set_password("two"), {"shop": _ROLLED_OUT})
ROLLBACK = Story("rollback", ("shop",), _set_password("wrong"), {"shop": _ROLLED_BACK})
STAGED = Story("staged", TEAM, _set_password("two"), dict.fromkeys(TEAM, _ROLLED_OUT))
HELD = Story(
    "held", TEAM, _set_password("wrong"), dict.fromkeys(TEAM, _HELD) | {"first": _ROLLED_BACK}
)
REPLACEMENT = Story(
    "replacement",
    ("gone", "reborn", "robbed"),
    _delete_and_recreate,
    {"reborn": _STARTED_OVER, "robbed": _STARTED_OVER},
)
STORIES = (CREATION, ROLLOUT, ROLLBACK, STAGED, HELD)
