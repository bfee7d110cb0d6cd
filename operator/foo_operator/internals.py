"""Every reach into the internals of kopf and `kubernetes`, and what each one buys.

All other code uses their public interfaces. A reach belongs here only if it buys correctness or at
least 15 MiB, measured. Each figure below is the growth of the operator's peak memory (`VmHWM`, on
Python 3.11) when that reach alone is taken out. Speed is no reason.

Both packages are pinned to one release line, and `tests/unit/test_internals.py` fails when either
moves under one of these. Imports are inside the functions, since the first must run before them.
"""

import importlib.util
import sys
from typing import Any


def skip_unused_kubernetes_modules() -> None:
    """Saves 17 MiB, at any size of cluster. Call it first thing in a command.

    Importing any part of `kubernetes` imports its blocking and its asynchronous client with all
    their dependencies. We use only the configuration loader. A program that has imported the
    package already keeps it as it is.
    """
    if "kubernetes" in sys.modules:
        return
    for name in ("kubernetes", "kubernetes.aio"):  # Empty packages: their `__init__` never runs.
        if spec := importlib.util.find_spec(name):
            sys.modules[name] = importlib.util.module_from_spec(spec)
    # The loader imports the generated client, and pydantic with it, for functions we never call.
    importlib.import_module("kubernetes.aio.client").ApiClient = None  # type: ignore[attr-defined]
    # kopf imports the blocking client's models if it can, and does without them if not.
    sys.modules["kubernetes.client"] = None  # type: ignore[assignment]


def hide_items_from_kopf(response: Any, page: dict[str, Any]) -> None:
    """Saves 26 MiB in a cluster with 2,000 unused Secrets of 50 kB.

    The cache has taken this page of a list already. kopf would parse it again and start a task for
    each object, faster than those tasks end. It reads a page with `response.json()`, and needs only
    the metadata in order to go on.
    """
    emptied = {"metadata": page["metadata"], "items": []}

    async def json() -> dict[str, Any]:
        return emptied

    response.json = json


def forgetful_kopf_memories() -> Any:
    """Saves 19 MiB at 10,000 Foos.

    kopf keeps a record of every object that it has dispatched, for daemons and timers, of which we
    have none. `kopf.spawn_tasks` takes another store for them, but the class is private.
    """
    from kopf._core.reactor.inventory import ResourceMemories, ResourceMemory

    class Forgetful(ResourceMemories):
        async def recall(self, *_: Any, **__: Any) -> ResourceMemory:
            return ResourceMemory()

    return Forgetful()
