import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from foo_operator.runtime.queue import LONGEST_BACKOFF_SECONDS, Priority, WorkQueue, backoff

KEYS = st.sampled_from("abcd")


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario(WorkQueue()), 60))


async def take(queue):
    return (await queue.get())[0]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "add", "get", "done"]), KEYS, st.sampled_from(Priority)),
        min_size=15,
    )
)
def test_keys_come_once_each_by_priority_and_never_to_two_workers(steps):
    async def scenario(queue):
        waiting, active, again = [], set(), {}

        def enqueue(key, priority):
            if all(priority < place for place, other in waiting if other == key):
                waiting[:] = [*(item for item in waiting if item[1] != key), (priority, key)]

        for step, key, priority in steps:
            if step == "add":
                queue.add(key, priority)
                if key in active:
                    again.setdefault(key, []).append(priority)
                else:
                    enqueue(key, priority)
            elif step == "get" and waiting:
                first = min(waiting, key=lambda item: item[0])
                assert await take(queue) == first[1]
                waiting.remove(first)
                active.add(first[1])
            elif step == "done" and key in active:
                queue.succeed(key)
                active.remove(key)
                if key in again:
                    enqueue(key, min(again.pop(key)))
            assert (len(queue), set(queue.active)) == (len(waiting), active)

    run(scenario)


def test_each_key_wakes_an_idle_worker_also_after_others_were_cancelled():
    async def scenario(queue):
        workers = [asyncio.create_task(take(queue)) for _ in range(3)]
        await asyncio.sleep(0)
        workers[0].cancel()
        queue.add("a")
        queue.add("b")
        assert await asyncio.gather(*workers[1:]) == ["a", "b"]

    run(scenario)


def test_a_nudge_during_a_run_counts_only_if_that_run_succeeds():
    async def scenario(queue):
        queue.add("a")
        queue.nudge(await take(queue))
        queue.succeed("a")
        assert len(queue) == 1
        queue.nudge(await take(queue))
        queue.fail("a")
        assert len(queue) == 0
        queue.succeed(await take(queue))
        assert len(queue) == 0

    run(scenario)


def test_a_failed_key_returns_by_itself_until_it_succeeds():
    async def scenario(queue):
        queue.add("a")
        queue.fail(await take(queue))
        queue.nudge("a")
        assert len(queue) == 0
        queue.succeed(await take(queue))
        queue.nudge("a")
        assert len(queue) == 1

    run(scenario)


def test_what_is_due_does_not_wait_for_a_backoff(monkeypatch):
    monkeypatch.setattr("foo_operator.runtime.queue.backoff", lambda failures: 3600)

    async def scenario(queue):
        queue.add("a")
        queue.fail(await take(queue), again_in=0)
        assert await take(queue) == "a"

    run(scenario)


def test_news_does_not_wait_for_a_backoff():
    async def scenario(queue):
        queue.add("a")
        queue.fail(await take(queue))
        queue.add("a")
        assert len(queue) == 1

    run(scenario)


def test_only_the_latest_alarm_of_a_key_rings():
    async def scenario(queue):
        queue.add("a")
        queue.succeed(await take(queue), again_in=0.001)
        queue.add("a")
        queue.succeed(await take(queue))
        queue.add("b")
        queue.succeed(await take(queue), again_in=0.01)
        assert (await take(queue), len(queue)) == ("b", 0)

    run(scenario)


def test_backoff_grows_is_capped_and_is_jittered():
    assert backoff(0) < backoff(2) < backoff(4) < backoff(6)
    longest = {backoff(10**6) for _ in range(20)}
    assert len(longest) > 1
    assert LONGEST_BACKOFF_SECONDS / 2 <= min(longest) <= max(longest) <= LONGEST_BACKOFF_SECONDS
