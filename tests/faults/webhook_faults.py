"""Ways in which the API server's calls of the webhook fail, while the leader works on.

Each is a context manager that takes a trial. Inside, no call succeeds. After it, they do again.
"""

import base64
from contextlib import contextmanager

from hack.cluster import Port, webhooks
from tests.faults.proxy import Proxy, refusal
from tests.support import eventually


@contextmanager
def unreachable(trial):
    closed = Port()
    try:
        with _calls_led_to(trial, closed.number):
            yield
    finally:
        closed.release()


@contextmanager
def slow(trial):
    """Each call takes the API server's whole timeout."""
    with Proxy(trial.ns.cluster) as silent:
        silent.stalls_handshakes = True
        with _calls_led_to(trial, silent.port):
            yield
        assert silent.connections


@contextmanager
def wrong_certificate(trial):
    """The configuration trusts another authority, and for now the operator cannot repair that."""
    cluster, operator = trial.ns.cluster, trial.operator

    async def refuse_repairs(call, forward):
        is_repair = call.is_write and call.url.name == operator.configuration
        return refusal(503) if is_repair else await forward()

    trial.proxy.fault = refuse_repairs
    other = {"caBundle": base64.b64encode(cluster.authority.read_bytes()).decode()}
    hooks = cluster.api.get(webhooks.KIND, operator.configuration)["webhooks"]
    patch = {"webhooks": [{"name": hook["name"], "clientConfig": other} for hook in hooks]}
    cluster.api.patch(webhooks.KIND, operator.configuration, patch, strategic=True)
    eventually(lambda: not operator.is_called())
    yield
    trial.expect_unready("certificate", seconds=0)
    trial.proxy.fault = None
    operator.wait_ready()


@contextmanager
def _calls_led_to(trial, port):
    operator = trial.operator
    webhooks.route(trial.ns.api, operator.configuration, port)
    eventually(lambda: not operator.is_called())
    yield
    operator.take_calls()
