"""Picks the fault tests of a run: all with --all-faults, else one of each file, by a seed."""

import random
from pathlib import Path

import pytest

pytest.register_assert_rewrite(
    "tests.faults.guard_stories", "tests.faults.stories", "tests.faults.trial"
)

_LEFT_OUT = pytest.StashKey[int]()
_LONGEST_SECONDS = 1500


def pytest_addoption(parser):
    parser.addoption("--all-faults", action="store_true", help="run all of tests/faults")
    parser.addoption("--fault-seed", default="1", help="picks the sample of tests/faults")


def pytest_configure(config):
    config.addinivalue_line("markers", "lengthy: a fault test that is never in the sample")


def pytest_collection_modifyitems(config, items):
    faults = [item for item in items if item.path.parent == Path(__file__).parent]
    by_file = {}
    for item in faults:
        if item.get_closest_marker("lengthy"):
            item.add_marker(pytest.mark.timeout(_LONGEST_SECONDS))
        else:
            by_file.setdefault(item.path.name, []).append(item)
    if config.getoption("--all-faults"):
        return
    seed = config.getoption("--fault-seed")
    sample = {random.Random(f"{seed} {name}").choice(tests) for name, tests in by_file.items()}
    left_out = [item for item in faults if item not in sample]
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)
    config.stash[_LEFT_OUT] = len(left_out)
    if hasattr(config, "workeroutput"):  # xdist does not pass on what its workers deselect.
        config.workeroutput["faults_left_out"] = len(left_out)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    if count := getattr(node, "workeroutput", {}).get("faults_left_out"):
        node.config.stash[_LEFT_OUT] = count


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(_LEFT_OUT, 0):
        terminalreporter.line(
            f"Faults: {count} tests deselected by --fault-seed={config.getoption('--fault-seed')};"
            " `make test-faults` runs them all"
        )
