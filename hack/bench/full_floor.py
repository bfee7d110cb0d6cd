"""The floor, writing the operator's Deployment and status: what those objects alone cost."""

import time

import uvloop

from foo_operator.domain.foo import parse_foo
from foo_operator.domain.plan import decide
from foo_operator.domain.settings import Settings
from foo_operator.domain.situation import Observed, situation_of
from foo_operator.domain.staging import Turn
from foo_operator.domain.status import status_of
from foo_operator.domain.writes import Apply
from hack.bench.floor import Object, main


def operators_objects(foo: Object) -> tuple[Object, Object]:
    at = situation_of(
        Observed(parse_foo(foo), None, None, None, (), (), ()), Settings(), time.time()
    )
    plan = decide(at, Turn(), at.now)
    (write,) = plan.commit
    assert isinstance(write, Apply)
    return write.body, status_of(at, plan)[0]


if __name__ == "__main__":
    uvloop.run(main(operators_objects))
