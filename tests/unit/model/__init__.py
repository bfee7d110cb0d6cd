"""A small world with a clock of its own, in which the rollout logic runs in milliseconds.

cluster.py   objects, a Deployment controller and pods that live or die by the values they read
operator.py  the real cache, decisions and staging board, with interleaved workers and kills
referee.py   the rules of docs/rollouts.md, stated again and checked at every write
world.py     what a user and the clock can do to all that
"""

from tests.unit.model.world import World

__all__ = ["World"]
