"""An error in the middle of a reconcile still leaves a status that tells of it."""

import logging

import pytest

from foo_operator.controller import reconcile
from foo_operator.kube.errors import UnreachableError
from tests.unit.model import World
from tests.unit.model.requests import Requests


@pytest.fixture
def world():
    world = World()
    world.secret("db", x="x1")
    world.foo("a", "db")
    world.run()
    world.set_image("a", "app-2")
    return world


def assert_told_and_then_overcome(world, monkeypatch, cause):
    world.run()
    status = world.status("a")
    assert world.reason("a") == "Progressing"
    assert cause in world.message("a")
    assert status["observedGeneration"] == world.cluster.get("Foo", "a")["metadata"]["generation"]
    assert status["config"]["lastGood"] == 1

    monkeypatch.undo()
    world.wait(5)
    assert world.reason("a") == "Synced"


def test_a_read_that_gets_no_reply(world, monkeypatch):
    async def unreachable(*_):
        raise UnreachableError("no reply")

    monkeypatch.setattr(Requests, "get", unreachable)
    assert_told_and_then_overcome(world, monkeypatch, "no reply")


def test_an_internal_error_whose_text_stays_out_of_the_status(world, monkeypatch):
    def broken(*_):
        raise ValueError("this might quote a Secret")

    monkeypatch.setattr(reconcile, "decide", broken)
    # The model would raise the error as soon as it is logged.
    monkeypatch.setattr(logging.getLogger("foo_operator.controller.attempt"), "disabled", True)
    cause = "Retrying after an error: an internal error, which the operator's log shows."
    assert_told_and_then_overcome(world, monkeypatch, cause)
