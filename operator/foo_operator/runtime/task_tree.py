"""Stops every task that a library has started, including those that it has lost track of.

`asyncio.TaskGroup` knows only the tasks that it made itself. Inside `task_tree()`, the loop's task
factory notes each new task and who started it, at any depth, since tasks inherit the context.

On the way out, parents are cancelled before their children. A task's cleanup often relies on its
helpers being alive: a kopf watcher that is cancelled together with its helper takes that for a
pause, and goes on. A task that swallows a cancellation gets another one.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any

CLEANUP_SECONDS = 1
"""How long a cancelled task is left alone before it is cancelled again."""

_Parents = dict[asyncio.Task[Any], asyncio.Task[Any] | None]
"""From each task that is still running to the one that started it."""

_tree: ContextVar[_Parents | None] = ContextVar("tree", default=None)


@asynccontextmanager
async def task_tree() -> AsyncIterator[None]:
    """No task that is started inside outlives it. What such a task raises is for its starter."""
    asyncio.get_running_loop().set_task_factory(_create_task)
    parents: _Parents = {}
    token = _tree.set(parents)
    try:
        yield
    finally:
        _tree.reset(token)
        await _stop(parents)


def _create_task(loop: asyncio.AbstractEventLoop, coro: Any, **options: Any) -> asyncio.Task[Any]:
    task = asyncio.Task(coro, loop=loop, **options)
    if (parents := _tree.get()) is not None:
        parents[task] = asyncio.current_task()
        task.add_done_callback(parents.pop)
    return task


async def _stop(parents: _Parents) -> None:
    interruption = None
    while orphans := [task for task, parent in parents.items() if parent not in parents]:
        for task in orphans:
            task.cancel()
        try:
            await asyncio.wait(orphans, timeout=CLEANUP_SECONDS)
        except asyncio.CancelledError as error:  # Leaving now would leak the rest.
            interruption = error
        for task in orphans:
            if task.done() and not task.cancelled():
                task.exception()  # Or asyncio would log that no one looked at it.
    if interruption:
        raise interruption
