"""Loses the namespace, and restores it part by part with no status or owners, as Velero does.

Jobs and copies are lost for good. Foos stay as they are, with their Deployments and snapshots.
"""

from collections import defaultdict
from contextlib import suppress

from foo_operator.kube.errors import ApiError
from tests.unit.model.actions import as_exported, written_now
from tests.unit.model.objects import GUARDABLE, is_foos, is_snapshot, name_of, owner_of

BEFORE_WORKLOADS = ("sources", "snapshots", "pods", "guards")


class Backup:
    """Its parts are those above, and each workload by its name."""

    def __init__(self, world):
        self._world = world
        self._saved = {each: defaultdict(list) for each in world.both()}
        pasts = world.referee.memory.pasts
        self.left = [*BEFORE_WORKLOADS, *(n for n in pasts if not world.cluster.get("Foo", n))]
        for name in self.left[len(BEFORE_WORKLOADS) :]:
            pasts[name].backed_up = world.cluster.workload(name)
            world.referee.memory.lose_status(name)
        for each, saved in self._saved.items():
            for body in each.cluster.all(*GUARDABLE, "Job", "Pod", "ConfigGuard", "Secret"):
                if not is_foos(body):
                    saved[self._part_of(body)].append(as_exported(body))
                    each.cluster.delete(body["kind"], name_of(body))
        for secret in self._saved[world.kubernetes]["sources"]:
            world.referee.source_changed(name_of(secret))

    def restore(self, *parts):
        """By default all that are left. What exists already is left as it is."""
        world = self._world
        for part in parts or list(self.left):
            self.left.remove(part)
            world.referee.memory.restored_at = world.cluster.now
            if part in BEFORE_WORKLOADS:
                for each in world.both():
                    for body in self._saved[each][part]:
                        self._create(each, body)
            else:
                world.write_workload(part, lambda old, each, part=part: self._saved[each][part][0])

    def _create(self, kubernetes, body):
        cluster, kind = kubernetes.cluster, body["kind"]
        if cluster.get(kind, name_of(body)):
            return
        if kind == "Pod":
            with suppress(ApiError):
                kubernetes.api.create_pod(body, name_of(body), {})
        else:
            cluster.put(kind, written_now(body, cluster.now) if kind == "Secret" else body)

    def _part_of(self, body):
        match body["kind"]:
            case "Secret":
                return "snapshots" if is_snapshot(body) else "sources"
            case "ConfigGuard":
                return "guards"
            case "Pod":
                stays = "restartPolicy" not in body["spec"] and owner_of(body) in self.left
                return "pods" if stays else None
        return name_of(body)
