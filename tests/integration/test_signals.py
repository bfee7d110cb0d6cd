"""SIGTERM and SIGINT end the operator in good order, and a second one ends it at once."""

import signal

from tests.support import eventually
from tests.support.webhook import Webhook

GRACE_SECONDS = 10


def begin_to_stop(operator, number):
    operator.send_signal(number)
    eventually(lambda: number.name in operator.log())


def test_a_signal_lets_the_write_under_way_finish_and_starts_no_other(ns, operator):
    with Webhook(ns) as webhook, webhook.holding("CREATE", "Deployment", "shop") as arrived:
        ns.foo("shop", replicas=0)
        arrived()
        begin_to_stop(operator, signal.SIGINT)
        ns.foo("late", replicas=0)
        assert operator.running
    assert operator.wait(GRACE_SECONDS) == 0
    assert ns.find("deployment", "shop") and ns.status("shop")["observedGeneration"] == 1
    assert ns.find("deployment", "late") is None


def test_a_write_that_hangs_does_not_outlast_the_grace_period(ns, operator):
    with Webhook(ns) as webhook, webhook.holding("CREATE", "Deployment") as arrived:
        ns.foo("shop", replicas=0)
        arrived()
        assert operator.stop(GRACE_SECONDS) == 0


def test_a_second_signal_exits_1_at_once(ns, operator):
    with Webhook(ns) as webhook, webhook.holding("CREATE", "Deployment") as arrived:
        ns.foo("shop", replicas=0)
        arrived()
        begin_to_stop(operator, signal.SIGTERM)
        assert operator.stop(GRACE_SECONDS) == 1
