"""Each test runs a story (stories.py) under a fault, and ends with `trial.check_end()`."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from hack.cluster.control_plane import AUDIT_DIRECTORY_VARIABLE
from tests.faults.proxy import Proxy
from tests.faults.trial import Trial, sampling


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster) as running:
        yield running


@pytest.fixture
def make_trial(ns, proxy, make_operator):
    """Takes `make_operator`'s arguments. Fails the test if /healthz ever asks for a restart."""
    probed = []
    with ExitStack() as stack:

        def make(*flags, **options):
            operator = make_operator(*flags, server=proxy.url, **options)
            probed.append(stack.enter_context(sampling(operator.healthz)))
            return Trial(ns, proxy, operator, Path(os.environ[AUDIT_DIRECTORY_VARIABLE]))

        yield make
    for replies in probed:
        # No answer comes from a process that is starting, or that the test has killed.
        assert {reply for reply in replies if reply.status} == {(200, "ok\n")}


@pytest.fixture
def trial(make_trial):
    return make_trial()
