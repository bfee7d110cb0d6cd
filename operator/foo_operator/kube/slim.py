"""Keeps the unused bulk of the `kubernetes` package from being imported."""

import importlib.util
import sys


def skip_package_initialisers() -> None:
    """Call first thing in a command; a library user keeps the package as it is.

    The initialisers import both the blocking and the asynchronous client with all their
    dependencies, of which we use only the configuration loader.
    """
    if "kubernetes" in sys.modules:
        return
    for name in ("kubernetes", "kubernetes.aio"):
        if spec := importlib.util.find_spec(name):
            sys.modules[name] = importlib.util.module_from_spec(spec)
    # The loader imports the generated client, and pydantic with it, for functions we never call.
    importlib.import_module("kubernetes.aio.client").ApiClient = None  # type: ignore[attr-defined]
    # kopf imports the blocking client's models if it can, and does without them if not.
    sys.modules["kubernetes.client"] = None  # type: ignore[assignment]
