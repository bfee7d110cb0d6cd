"""The loop of controller/reconcile.py without I/O. It never resyncs by itself."""

from foo_operator.controller.view import View
from foo_operator.domain.fields import merged
from foo_operator.domain.plan import decide
from foo_operator.domain.settling import observe_burst
from foo_operator.domain.situation import situation_of
from foo_operator.domain.status import status_of
from foo_operator.domain.writes import Apply, Create, Delete

from foo_operator.controller.peers import Peers
from foo_operator.domain import names
from foo_operator.domain.encoding import unpack
from foo_operator.domain.names import Key
from foo_operator.domain.rollout import Confirm
from foo_operator.runtime.cache import Origin
from tests.unit.model.cluster import NAMESPACE

MOST_PASSES = 12
MOST_RECONCILES = 300

_OUR_FIELDS = {
    "manager": names.FIELD_MANAGER,
    "operation": "Apply",
    "fieldsV1": {
        "f:metadata": {
            "f:labels": {},
            "f:annotations": {f"f:{names.APPLIED_DIGEST}": {}},
        },
        "f:spec": {},
    },
}


class KilledError(Exception):
    pass


class Operator:
    def __init__(self, cluster, referee, settings):
        self.settings = settings
        self.queue = {}
        self.alarms = {}
        self.writes_left = None
        """It is killed right after this many more."""
        self._cluster = cluster
        self._referee = referee
        self._bursts = {}
        self._peers = Peers(self._situation)
        self._view = View(Key(NAMESPACE, "settings"))
        self._view.listener = self._on_change
        cluster.news.clear()
        for kind, objects in cluster.objects.items():
            for body in objects.values():
                self._view.stores[kind].put(body, Origin.LIST)

    def hear(self):
        news, self._cluster.news = self._cluster.news, []
        for kind, body, deleted in news:
            metadata, store = body["metadata"], self._view.stores[kind]
            if kind in self._cluster.lagging:
                self._cluster.news.append((kind, body, deleted))
            elif deleted:
                version = int(metadata["resourceVersion"])
                store.drop((NAMESPACE, metadata["name"]), version, Origin.WATCH)
            else:
                store.put(body, Origin.WATCH)

    def resync(self):
        self.queue |= dict.fromkeys(Key(*address) for address in self._view.foos.items)

    def work(self, *, backwards=False):
        """Empties the queue. Every Foo has a worker, and they take turns at each request."""
        now = self._cluster.now
        self.queue |= {key: None for key, alarm in self.alarms.items() if alarm <= now}
        active, reconciles = {}, 0
        while self.queue or active:
            for key in sorted(self.queue.keys() - active.keys(), reverse=backwards):
                del self.queue[key]
                active[key] = self._reconcile(key)
                reconciles += 1
            assert reconciles < MOST_RECONCILES, "the Foos keep waking one another"
            for key, worker in list(active.items()):
                if next(worker, "done") == "done":
                    del active[key]
                    limit = self.settings.max_concurrent_rollouts
                    self.queue |= dict.fromkeys(self._peers.concerned(limit))

    def _reconcile(self, key):
        self.alarms.pop(key, None)
        confirmed, altered = Confirm.NOTHING, False
        for _ in range(MOST_PASSES):
            self._peers.release(key)
            at = self._situation(key)
            if at is None:
                return
            if unread := [s for s in at.observed.sources if s and not hasattr(s, "digests")]:
                self._refresh(key, "Secret", [source.name for source in unread])
                continue
            plan = decide(at, self._peers.turn(at), self._quiet_at(at))
            if at.foo.spec.suspend or not (plan.commit or plan.upkeep):
                if self._report(at, plan, altered):
                    return
            elif unconfirmed := plan.confirm & ~confirmed:
                self._confirm(at, unconfirmed)
                confirmed |= unconfirmed
                yield
            else:
                if plan.record and at.record and plan.record.starts != at.record.starts:
                    self._peers.claim(key)
                writes = plan.commit or plan.upkeep
                landed = all(self._carry_out(at, write) for write in writes)
                altered |= landed and bool(plan.commit) and plan.alters
                self._referee.unanswered.add(key.name)
                yield  # The cluster has changed, and the cache does not know yet.
                self._referee.unanswered.discard(key.name)
                for write in writes:
                    self._refresh(key, write.kind, [write.name])
        raise AssertionError(f"the reconcile of {key} does not end")

    def _carry_out(self, at, write):
        cluster = self._cluster
        live = cluster.get(write.kind, write.name)
        expected = None if isinstance(write, Create) else write.existing
        if (live and int(live["metadata"]["resourceVersion"])) != (expected and expected.version):
            return False
        if isinstance(write, Delete):
            self._referee.check_pruning(at.foo.name, write.name)
            cluster.delete(write.kind, write.name)
        elif isinstance(write, Create):
            cluster.put(write.kind, write.body)
        else:
            body = (_applied if isinstance(write, Apply) else merged)(live, write.body)
            self._referee.check_commit(at.foo, self.settings, live, body)
            cluster.put(write.kind, body)
        self._count_write()
        return True

    def _report(self, at, plan, altered):
        key, (status, _) = at.foo.key, status_of(at, plan, altered=altered)
        live = self._cluster.get("Foo", key.name)
        if not live or int(live["metadata"]["resourceVersion"]) != at.foo.version:
            if status != unpack(at.foo.status):
                self._refresh(key, "Foo", [key.name])
                return False
        elif status != live.get("status"):
            self._view.foos.put(self._cluster.put("Foo", live | {"status": status}), key)
            self._count_write()
        if plan.wake_at:
            self.alarms[key] = plan.wake_at
        return True

    def _count_write(self):
        if self.writes_left is not None:
            self.writes_left -= 1
            if not self.writes_left:
                raise KilledError

    def _confirm(self, at, what):
        key = at.foo.key
        if what & (Confirm.SOURCES | Confirm.SNAPSHOTS):
            self._refresh(key, "Secret", [use.source.name for use in at.foo.spec.uses])
        if Confirm.SNAPSHOTS in what:
            live = [body["metadata"]["name"] for body in self._cluster.owned("Secret", key.name)]
            self._refresh(key, "Secret", live)
        if Confirm.PODS in what:
            live = [pod["metadata"]["name"] for pod in self._cluster.owned("Pod", key.name)]
            self._refresh(key, "Pod", live + [pod.name for pod in at.observed.pods])
        if Confirm.FOO in what:
            self._refresh(key, "Foo", [key.name])

    def _refresh(self, key, kind, object_names):
        store = self._view.stores[kind]
        for name in object_names:
            if body := self._cluster.get(kind, name):
                store.put(body, key)
            else:
                store.drop((NAMESPACE, name), self._cluster.version, key)

    def _situation(self, key):
        observed = self._view.observe(key)
        return observed and situation_of(observed, self.settings, self._cluster.now)

    def _quiet_at(self, at):
        key, content, settle = at.foo.key, at.revisions.present, at.settings.settle_seconds
        if at.record is None or at.revisions.kept.get(at.record.current) == content:
            self._bursts.pop(key, None)
            return at.now
        self._bursts[key] = observe_burst(self._bursts.get(key), content, at.now, settle)
        return self._bursts[key].quiet_at(settle)

    def _on_change(self, old, new, origin):
        for item in filter(None, (old, new)):
            concerned = [item.name] if hasattr(item, "spec") else self._view.foos_concerned_by(item)
            for key in (Key(NAMESPACE, name) for name in sorted(concerned)):
                self._peers.invalidate(key)
                if key != origin:
                    self.queue[key] = None


def _applied(live, body):
    metadata = body["metadata"] | {"managedFields": [_OUR_FIELDS]}
    return body | {"metadata": metadata, "status": live["status"] if live else {}}
