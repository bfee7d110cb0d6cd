"""The operator is killed the moment that a write has landed, before it hears the reply."""

import itertools
import random

import pytest

from tests.faults.killer import Killer
from tests.faults.stories import CREATION, ROLLBACK, ROLLOUT, STORIES
from tests.support import eventually


def kills_in(trial, story, is_fatal):
    trial.begin(story)
    trial.proxy.fault = killer = Killer(trial.operator, is_fatal)
    trial.act()
    return killer


def kill_after_write(trial, story, number):
    """False if the story took fewer writes."""
    killer = kills_in(trial, story, lambda landed, _: landed == number)
    trial.check_end()
    trial.proxy.fault = None
    return killer.kills == 1


@pytest.mark.parametrize("story", [CREATION, ROLLOUT, ROLLBACK], ids=lambda story: story.name)
def test_killed_after_a_seeded_write(trial, story, pytestconfig):
    # Each of these stories takes at least four writes, however its status updates fall.
    number = random.Random(pytestconfig.getoption("--fault-seed")).randint(1, 4)
    assert kill_after_write(trial, story, number)


@pytest.mark.lengthy
@pytest.mark.parametrize("lane", [1, 2], ids=["odd", "even"])  # Two workers can share a story.
@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.name)
def test_killed_after_each_write_in_turn(trial, story, lane):
    for number in itertools.count(lane, 2):
        print(f"killing after write {number}")
        if not kill_after_write(trial, story, number):
            break
        trial.clear()
    assert number > 4


@pytest.mark.lengthy
@pytest.mark.parametrize("story", [CREATION, ROLLOUT, ROLLBACK], ids=lambda story: story.name)
def test_no_operator_lives_to_make_a_second_write(trial, story):
    killer = kills_in(trial, story, lambda *_: True)
    eventually(lambda: killer.kills >= 4, timeout=240)
    trial.check_end()
