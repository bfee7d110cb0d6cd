"""From a name to what carries its options and status: a Foo, or a workload's ConfigGuard."""

from foo_operator.domain import names
from foo_operator.domain.foo.spec import Foo, parse_foo
from foo_operator.domain.guard.objects import ConfigGuard, parse_guard, workload_of_guard
from foo_operator.domain.names import WorkloadKey
from foo_operator.kube.resources import FOOS, Json
from foo_operator.plugin.guard_view import look_at_guard
from foo_operator.plugin.guards import find_guard
from foo_operator.plugin.session import Session
from foo_operator.plugin.view import View, look


def key_of(session: Session, argument: str) -> WorkloadKey:
    """The reverse of `WorkloadKey.argument`."""
    kind, _, name = argument.rpartition("/")
    namespace = str(session.namespace)
    if not kind:
        return WorkloadKey(names.FOO, namespace, name)
    return workload_of_guard(namespace, name if kind == "configguard" else f"{kind}-{name}")


def parse_subject(body: Json) -> Foo | ConfigGuard:
    return parse_foo(body) if body["kind"] == names.FOO else parse_guard(body)


async def find_subject(session: Session, key: WorkloadKey) -> Json:
    if key.kind == names.FOO:
        return await session.require(FOOS, key.name)
    return await find_guard(session, key)


async def view_of(session: Session, body: Json) -> View:
    """Raises UnguardedError."""
    if body["kind"] == names.FOO:
        return await look(session.client, body)
    return await look_at_guard(session, body)
