"""The `foo-operator` command.

Most imports are inside `main`, on purpose. Signals must be handled and `kubernetes` trimmed before
anything heavy loads, and `--help` need not load the operator at all.
"""

import gc
import os
import signal
from typing import Any

from foo_operator.internals import skip_unused_kubernetes_modules


def main() -> None:
    # Importing takes a moment, and until it ends there is nothing to finish.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    gc.disable()
    skip_unused_kubernetes_modules()

    import click

    from foo_operator.options import PARAMETERS, Options

    @click.command("foo-operator", params=PARAMETERS)
    @click.version_option(package_name="foo-operator")
    @click.help_option("-h", "--help")
    def command(**flags: Any) -> None:
        """Runs Foos as Deployments, and rolls out their Secrets and ConfigMaps safely."""
        from foo_operator import app

        raise SystemExit(app.run(Options(**flags)))

    command(prog_name="foo-operator")


if __name__ == "__main__":
    main()
