"""Judges each write by the rules of docs/rollouts.md, from the cluster and a memory of its own.

Where the operator may have been misled by a lagging watch, it gets the benefit of the doubt.
"""

from dataclasses import dataclass, field

from foo_operator.domain.record import Outcome, Record, load_record

from foo_operator.domain import names
from foo_operator.domain.encoding import unpack
from tests.unit.model.cluster import image_of, is_ready


@dataclass
class Past:
    """Contents map (source, key) to a value."""

    content: dict = field(default_factory=dict)
    good: dict | None = None
    rejected: dict | None = None
    holds: set = field(default_factory=set)
    """The harmful items of the change that failed here, while they must hold others back."""
    failed_changes: list = field(default_factory=list)
    tried: set = field(default_factory=set)
    starts: list = field(default_factory=list)
    started: float = 0
    template_is_new: bool = True
    lost_snapshot: bool = False


class Referee:
    def __init__(self, cluster):
        self.cluster = cluster
        self.pasts = {}
        self.proven = set()
        self.unanswered = set()
        """Foos whose last write has landed without the operator knowing yet."""

    def source_changed(self, source):
        for past in self.pasts.values():
            past.holds = {item for item in past.holds if item[0][0] != source}

    def at_rest(self):
        """The operator has seen all that there is to see."""
        for name, past in self.pasts.items():
            deployment = self.cluster.get("Deployment", name)
            if self._is_rolled_out(deployment) and not self._is_overruled(name):
                past.template_is_new = False

    def check_pruning(self, name, snapshot):
        cluster = self.cluster
        revision = cluster.get("Secret", snapshot)["metadata"]["annotations"][names.REVISION]
        record = record_of(cluster.get("Deployment", name))
        in_use = {str(number) for number in (record.current, record.last_good, record.rejected)}
        in_use.add(cluster.get("Foo", name)["metadata"]["annotations"].get(names.PIN))
        in_use.update(
            p["metadata"]["annotations"][names.REVISION] for p in cluster.owned("Pod", name)
        )
        assert revision not in in_use, f"{snapshot} was pruned while in use"

    def check_commit(self, foo, settings, old, new):
        past = self.pasts.setdefault(foo.name, Past())
        before, after = record_of(old), record_of(new)
        template = new["spec"]["template"]
        moved = not old or template != old["spec"]["template"]
        content = self.cluster.values(template["spec"]) if moved else past.content
        if content is None:
            assert past.lost_snapshot, f"{foo.name} refers to a snapshot that does not exist"
            content = {}
        if after.last_good != before.last_good:
            self._check_success(foo, past, before, moved)
        failed = _outcome(before, before.current) is Outcome.PROGRESSING and _outcome(
            after, before.current
        ) in (Outcome.ROLLED_BACK, Outcome.HALTED)
        if failed:
            self._check_failure(foo, past, old, before, after)
        if not moved:
            return
        if not old or image_of(template["spec"]) != image_of(old["spec"]["template"]["spec"]):
            past.template_is_new = True
        allowed = (
            past.template_is_new  # 7
            or after.promote != before.promote  # 5
            or foo.pin  # 9
            or after.current == after.last_good  # 2, 4
            or past.lost_snapshot
        )
        if not allowed:
            self._check_start(foo, settings, past, old, content)
        past.content, past.started = content, self.cluster.now
        past.tried |= content.items()

    def _check_success(self, foo, past, before, replaced):
        """Rule 3."""
        doomed = [
            value for value in past.content.values() if value.startswith(("crash", "unready"))
        ]
        assert not doomed, f"{foo.name} calls {doomed} good"
        if not replaced and before.template == before.good_template:
            soaked = self.cluster.now - past.started
            assert soaked >= foo.spec.rollout.soak_seconds, f"{foo.name} soaked for {soaked} s"
        past.good, past.holds = past.content, set()
        past.rejected = None if past.rejected == past.content else past.rejected
        self.proven |= past.content.items()

    def _check_failure(self, foo, past, deployment, before, after):
        """Rules 3, 4 and 11."""
        cluster = self.cluster
        harmful = {item for item in past.content.items() if cluster.is_harmful(item[1])}
        image = image_of(deployment["spec"]["template"]["spec"])
        assert harmful or cluster.is_harmful(image) or past.lost_snapshot, f"{foo.name} is innocent"
        blamed = before.template == before.good_template
        if not blamed or foo.spec.rollout.halts:
            assert after.current == before.current, f"{foo.name} should have halted"
        elif not past.lost_snapshot and self._is_current(foo.name, deployment):
            assert after.current == before.last_good, f"{foo.name} should have gone back"
        if blamed and foo.spec.rollout.staged and not past.lost_snapshot:
            change = past.content.items() - past.good.items()
            explained = any(earlier <= past.content.items() for earlier in past.failed_changes)
            if self._present(foo.name) == past.content and not explained:
                past.holds = harmful & change
            past.failed_changes.append(change)
        past.rejected = past.content

    def _check_start(self, foo, settings, past, deployment, content):
        name, now = foo.name, self.cluster.now
        assert content != past.content, f"{name} restarts for nothing"
        assert not settings.paused, f"{name} starts while paused"
        past.starts = [start for start in past.starts if start > now - 600] + [now]
        assert len(past.starts) <= settings.flap_limit, f"{name} is not throttled"  # 8
        pods, _ = self.cluster.pods_of(deployment)
        if pods and not any(map(is_ready, pods)) and past.content == past.good:  # 6
            return
        assert content != past.rejected, f"{name} tries rejected content again"  # 5
        if foo.spec.rollout.staged:
            self._check_turn(foo, settings, past, content.items() - past.content.items())

    def _check_turn(self, foo, settings, past, change):
        name = foo.name
        others = {other: self.pasts[other] for other in self.pasts if other != name}
        for other, theirs in others.items():  # 11
            held = (theirs.holds & change) - past.tried
            assert not held or other in self.unanswered, f"{name} tries {held}, failed on {other}"

        able = [other for other in others if self._can_prove(other)]
        rolling = [other for other in able if self._attempt(other)]
        if foo.spec.replicas and not self._is_trying(name):  # 10
            assert len(rolling) < settings.max_concurrent_rollouts, f"{name} joins {rolling}"
        unproven = change - self.proven
        for other in rolling:
            shared = unproven & self._attempt(other)
            if shared and self._present(other) == others[other].content:
                raise AssertionError(f"{name} tries {shared} while {other} does")
            if self._wave(other) < foo.spec.rollout.wave and change & self._attempt(other):
                outdated = self._present(other) != others[other].content
                assert outdated, f"{name} does not let the earlier wave of {other} end"

        for other in filter(self._is_in_line, able):
            pending = self._present(other).items() - others[other].content.items()
            wave = self._wave(other)
            if wave < foo.spec.rollout.wave:
                assert not change & pending, f"{name} goes before the earlier wave of {other}"
            if (wave, other) < (foo.spec.rollout.wave, name):
                assert not unproven & pending, f"{name} goes first in place of {other}"

    def _wave(self, name):
        return self.cluster.get("Foo", name)["spec"]["rollout"]["wave"]

    def _attempt(self, name):
        """The items that a Foo is trying in place of its last good ones."""
        past = self.pasts[name]
        return past.content.items() - past.good.items() if self._is_trying(name) else set()

    def _is_trying(self, name):
        record = record_of(self.cluster.get("Deployment", name))
        return record.last_good and _outcome(record, record.current) is Outcome.PROGRESSING

    def _can_prove(self, name):
        """Rule 12."""
        spec = self.cluster.get("Foo", name)["spec"]
        pods = self.cluster.owned("Pod", name)
        return (
            spec["replicas"]
            and spec["rollout"]["ordering"] == "Staged"
            and not self._is_overruled(name)
            and not self.pasts[name].lost_snapshot
            and all(pod["status"].get("phase") != "Pending" for pod in pods)
            and not any(kind in self.cluster.lagging for kind, _, _ in self.cluster.news)
        )

    def _is_overruled(self, name):
        foo = self.cluster.get("Foo", name)
        pinned = foo["metadata"]["annotations"].get(names.PIN)
        return foo["spec"]["suspend"] or pinned or self._present(name) is None

    def _is_in_line(self, name):
        """It is healthy, and nothing that it sees has failed anywhere."""
        present = self._present(name)
        failed = (change for past in self.pasts.values() for change in past.failed_changes)
        return (
            self._is_rolled_out(self.cluster.get("Deployment", name))
            and self.pasts[name].rejected is None
            and not any(change & present.items() for change in failed)
            and not any(past.lost_snapshot for past in self.pasts.values())
        )

    def _is_rolled_out(self, deployment):
        new, old = self.cluster.pods_of(deployment)
        return not old and sum(map(is_ready, new)) == len(new) == deployment["spec"]["replicas"]

    def _is_current(self, name, deployment):
        wanted = self.cluster.get("Foo", name)["spec"]["template"]["spec"]
        return image_of(wanted) == image_of(deployment["spec"]["template"]["spec"])

    def _present(self, name):
        return self.cluster.values(self.cluster.get("Foo", name)["spec"]["template"]["spec"])


def record_of(deployment):
    if deployment is None:
        return Record()
    return load_record(unpack(deployment["metadata"]["annotations"][names.ROLLOUT_STATE]))


def _outcome(record, revision):
    return record.entry(revision).outcome
