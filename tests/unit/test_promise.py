"""One short story for each way in which the promise of docs/rollouts.md could be broken."""

import pytest

from tests.unit.model.world import template
from tests.unit.test_staging import SOAK, holding, sharing


@pytest.mark.parametrize("restart", [False, True])
def test_a_refused_edit_that_drops_the_last_source_blocks_no_rollback(restart):
    world = sharing({"a": "db", "b": "db"})
    world.secret("db", x="late")
    world.wait(5)
    world.edit("a", template=template([], "refused"))
    if restart:
        world.restart()
        world.backwards = True
    world.wait(5)
    assert holding(world, "late") == "a"

    world.wait(SOAK)
    assert holding(world, "x1") == "ab"
    assert world.reasons() == {"a": "InvalidSpec", "b": "HeldBack"}
