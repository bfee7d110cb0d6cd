import asyncio

import pytest

from foo_operator.runtime import task_tree as module
from foo_operator.runtime.task_tree import task_tree


async def forever():
    await asyncio.Event().wait()


def test_abandoned_tasks_are_stopped_parents_first_and_others_are_left():
    stopped, tasks = [], []

    async def descend(depth, deepest):
        if depth < 3:
            tasks.append(asyncio.create_task(descend(depth + 1, deepest)))
        else:
            deepest.set()
        if depth == 0:
            return  # Abandons the rest.
        try:
            await forever()
        finally:
            for _ in range(10 - depth):  # Cancelled together, the children would end first.
                await asyncio.sleep(0)
            stopped.append(depth)

    async def run():
        deepest = asyncio.Event()

        async def start_another():
            await deepest.wait()
            return asyncio.create_task(forever())

        outsider = asyncio.create_task(start_another())
        async with task_tree():
            await asyncio.create_task(descend(0, deepest))
            another = await outsider
        assert stopped == [1, 2, 3]
        assert not another.done()

    asyncio.run(run())


def test_a_swallowed_cancellation_is_repeated(monkeypatch):
    monkeypatch.setattr(module, "CLEANUP_SECONDS", 0.01)

    async def stubborn():
        try:
            await forever()
        except asyncio.CancelledError:
            await forever()

    async def run():
        async with task_tree():
            task = asyncio.create_task(stubborn())
            await asyncio.sleep(0)
        assert task.cancelled()

    asyncio.run(run())


def test_a_cancellation_during_the_cleanup_takes_effect_after_it():
    tasks = []

    async def interrupt(owner):
        tasks.append(asyncio.create_task(forever()))
        try:
            await forever()
        finally:
            owner.cancel()

    async def own():
        async with task_tree():
            tasks.append(asyncio.create_task(interrupt(asyncio.current_task())))
            await asyncio.sleep(0)

    async def run():
        with pytest.raises(asyncio.CancelledError):
            await asyncio.create_task(own())
        assert [task.cancelled() for task in tasks] == [True, True]

    asyncio.run(run())
