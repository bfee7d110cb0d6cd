"""A small world with a clock of its own, in which the real reconciler runs in milliseconds.

It finds faults in the order of events. What the API server does with a request is tested elsewhere.

cluster.py   objects, a Deployment controller and pods that live or die by the values they read
requests.py  how the operator's requests change those objects, and what can go wrong with one
operator.py  the operator's own cache, triggers and reconciler, with workers that take turns
referee.py   the promise of docs/rollouts.md, stated again and checked at every write
world.py     what a user and the clock can do to all that
"""

from tests.unit.model.world import World

__all__ = ["World"]
