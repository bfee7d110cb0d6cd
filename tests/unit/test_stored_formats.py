"""What a release left in a cluster opens whole, and an upgrade writes nothing to it.

Each file in `stored/` holds one namespace as the API server returned it, an object a line. Never
edit one: a new format adds a file.
"""

import json
from pathlib import Path

import pytest
from foo_operator.controller.view import View
from foo_operator.domain.plan import decide
from foo_operator.domain.record import FORMAT, dump_record, load_record
from foo_operator.domain.situation import situation_of
from foo_operator.domain.status import status_of

from foo_operator.controller.peers import Peers
from foo_operator.domain.names import Key
from foo_operator.domain.settings import Settings
from foo_operator.runtime.cache import Origin

REASONS = {
    "minimal": "Synced",
    "soaking": "Synced",
    "rolled-back": "ConfigRolledBack",
    "held": "HeldBack",
}


def stored(number):
    lines = (Path(__file__).parent / "stored" / f"format-{number}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def stored_foos(number):
    return {body["metadata"]["name"]: body for body in stored(number) if body["kind"] == "Foo"}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_an_upgrade_writes_nothing_and_keeps_every_verdict(number):
    foos, view = stored_foos(number), View(Key("foo-system", "config"))
    for body in stored(number):
        view.stores[body["kind"]].put(body, Origin.LIST)
    now = foos["soaking"]["status"]["config"]["state"]["soakingSince"] + 60

    def situation(key):
        return situation_of(view.observe(key), Settings(), now)

    peers = Peers(situation)
    keys = [foo.key for foo in view.foos.items.values()]
    for key in keys:
        peers.invalidate(key)
    reasons = {}
    for key in keys:
        at = situation(key)
        plan = decide(at, peers.turn(at), now)
        assert (plan.commit, plan.upkeep) == ((), ()), key
        status, finding = status_of(at, plan)
        assert status == foos[key.name]["status"]
        reasons[key.name] = finding.reason
    assert reasons == REASONS


def test_a_record_is_written_as_it_was_read():
    config = stored_foos(FORMAT)["rolled-back"]["status"]["config"]
    record = load_record(config)
    assert (record.current, record.last_good, record.rejected) == (2, 2, 3)
    assert dump_record(record) == config


@pytest.mark.parametrize(
    "damage", [{"current": "two"}, {"state": None}, {"history": [{}]}, {"state": {"phase": "?"}}]
)
def test_a_damaged_copy_counts_as_lost(damage):
    assert load_record(stored_foos(FORMAT)["held"]["status"]["config"] | damage) is None
