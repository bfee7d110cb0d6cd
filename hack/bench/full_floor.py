"""The floor, writing the operator's Deployment and status: what those objects alone cost."""

import time

import uvloop

from foo_operator.domain.apply.writes import Apply
from foo_operator.domain.delivery import Results, decide
from foo_operator.domain.foo.delivery import FooObservation
from foo_operator.domain.foo.spec import parse_foo
from foo_operator.domain.rollout.gates import Context, Turn
from foo_operator.domain.settings import Settings
from hack.bench.floor import Object, main


def operators_objects(foo: Object) -> tuple[Object, Object]:
    context, results = Context(Turn(), Settings(), time.time()), Results()
    delivery = FooObservation(parse_foo(foo)).delivery(context.settings, context.now)
    plan = decide(delivery, context, results)
    (write,) = plan.writes
    assert isinstance(write, Apply)
    return write.body, delivery.status(plan, results)[0]


if __name__ == "__main__":
    uvloop.run(main(operators_objects))
