"""Shorthand for tests of configuration rollouts."""

from tests.support.objects import is_ready, uids

LONG_SOAK = {"soakSeconds": 3600}


def start(ns, *foos, **spec):
    """Run these Foos on the Secret `db`, with PASSWORD=one. Returns the UIDs of all pods."""
    ns.secret("db", PASSWORD="one")
    for name in foos:
        ns.foo(name, "db", **spec)
    return settled(ns)


def settled(ns):
    """Wait until every Foo is good and Synced. Returns the UIDs of all pods."""
    for foo in ns.list("foos"):
        ns.wait_for_good(foo["metadata"]["name"])
        ns.wait_for(foo["metadata"]["name"])
    return uids(ns.pods())


def end_soak(ns, name):
    ns.edit(name, rollout={"soakSeconds": 0})


def serving(ns):
    return uids(filter(is_ready, ns.pods()))


def config(ns, name):
    found = ns.status(name)["config"]
    return {key: found[key] for key in ("current", "lastGood", "rejected") if key in found}


def outcomes(ns, name):
    return {entry["revision"]: entry["outcome"] for entry in ns.status(name)["config"]["history"]}


def touched(ns):
    """The Deployments that have ever had a second pod template."""
    owners = [found["metadata"]["ownerReferences"][0]["name"] for found in ns.replica_sets()]
    return {name for name in owners if owners.count(name) > 1}
