"""How most short stories begin, and what they ask."""

from tests.unit.model.world import World

SETTLE, SOAK, DEADLINE, DAY = 2, 60, 600, 86_400
REJECTED = {"a": "ConfigRolledBack", "b": "HeldBack", "c": "HeldBack"}
SYNCED = dict.fromkeys("abc", "Synced")


def fleet(shape, *sources, names="abc", guarded=True, replicas=1, **settings):
    """Workloads of one shape, in health. By default they share the Secret `db`."""
    world = World(standby=True, **settings)
    world.secret("db", x="x1", y="y1")
    world.secret("tls", cert="cert1")
    world.label_namespace("true" if guarded else None)
    for name in names:
        world.workload(name, shape, *(sources or ["db"]), replicas=replicas)
    world.wait(100)
    return world


def rejected(shape, **options):
    """`a` has failed on a new value of `x` and has gone back, and the others are held."""
    world = fleet(shape, **options)
    world.secret("db", x="crash")
    world.wait(100)
    assert world.reasons() == REJECTED
    return world


def holding(world, value):
    return "".join(name for name in sorted(world.reasons()) if value in world.values(name))


def serving(world):
    return "".join(name for name in sorted(world.reasons()) if world.serving(name))


def pods(world):
    """Equal before and after if nothing has restarted."""
    return {name: world.serving(name) for name in world.reasons()}
