"""The alerts of manifests/monitoring/, under `promtool`."""

import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import pytest
import yaml

from hack.cluster import REPOSITORY
from hack.cluster.tools import TOOLS

pytestmark = pytest.mark.xdist_group("promtool")  # So that one worker fetches it.

RULES = yaml.safe_load((REPOSITORY / "manifests/monitoring/alerts.yaml").read_text())["spec"]
ALERTS = {rule["alert"]: rule for group in RULES["groups"] for rule in group["rules"]}
# All as text, or promtool's `0x30` would be read as a hexadecimal number.
CASES = yaml.load(Path(__file__).with_suffix(".yaml").read_text(), yaml.BaseLoader)


@pytest.fixture(scope="module")
def promtool():
    """conda-forge's Prometheus comes without it, so it is this machine's own or else Debian's."""
    unpacked = TOOLS / "promtool"
    if found := shutil.which("promtool"):
        return found
    if not unpacked.exists():
        if not shutil.which("apt-get"):
            reason = "The alerts are untested: put promtool on the PATH."
            warnings.warn(reason, stacklevel=1)
            pytest.skip(reason)
        TOOLS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            unpack_promtool(Path(scratch)).rename(unpacked)
    return unpacked


def unpack_promtool(scratch):
    """With package lists of its own, apt needs no root and changes nothing on the machine."""
    (scratch / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
    subprocess.run([*apt, "update"], check=False)
    for package in ("promtool", "prometheus"):  # Older releases have both in one package.
        if subprocess.run([*apt, "download", package], cwd=scratch, check=False).returncode == 0:
            subprocess.run(["dpkg-deb", "-x", *scratch.glob("*.deb"), scratch], check=True)
            return scratch / "usr/bin/promtool"
    pytest.fail("apt-get could not download promtool. Put one on the PATH.")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['alert']}: {case['when']}")
def test_an_alert_fires_exactly_when_it_should(promtool, case, tmp_path):
    firing = f'ALERTS{{alertname="{case["alert"]}", alertstate="firing"}}'
    test = {
        "interval": "1m",
        "input_series": [{"series": s, "values": v} for s, v in case["series"].items()],
        "promql_expr_test": [
            {
                "expr": f"sum without (alertname, alertstate, severity) ({firing})",
                "eval_time": time,
                "exp_samples": [{"labels": labels, "value": 1} for labels in expected],
            }
            for time, expected in case["firing"].items()
        ],
    }
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    (tmp_path / "test.yaml").write_text(
        yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]})
    )

    assert subprocess.call([promtool, "test", "rules", "test.yaml"], cwd=tmp_path) == 0


@pytest.mark.parametrize("alert", ALERTS)
def test_an_alert_has_a_case_where_it_fires_and_one_where_it_does_not(alert):
    cases = [case for case in CASES if case["alert"] == alert]

    assert {any(case["firing"].values()) for case in cases} == {True, False}


@pytest.mark.parametrize("alert", ALERTS)
def test_an_alert_links_to_its_remedy(alert):
    page, anchor = ALERTS[alert]["annotations"]["runbook_url"].split("#")

    assert anchor == alert.lower()
    assert re.search(rf"^### {alert}\n\n\w", (REPOSITORY / page).read_text(), re.MULTILINE)
