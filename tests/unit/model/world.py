"""What a user and the clock can do. Nothing reacts until `run` or `wait` is called."""

from dataclasses import replace

from foo_operator.domain.fields import merged

from foo_operator.domain import names
from foo_operator.domain.foo import condition
from foo_operator.domain.settings import Settings
from tests.unit.model.cluster import Cluster
from tests.unit.model.operator import KilledError, Operator
from tests.unit.model.referee import Referee

MOST_ROUNDS = 200


class World:
    def __init__(self, **settings):
        self.cluster = Cluster()
        self.referee = Referee(self.cluster)
        self.operator = Operator(self.cluster, self.referee, Settings(**settings))
        self.backwards = False
        """Whether the workers take the Foos in reverse order."""

    def secret(self, name, **changes):
        old = self.cluster.get("Secret", name) or {"metadata": {"name": name}, "data": {}}
        self.cluster.put("Secret", merged(old, {"data": changes}))
        self.referee.source_changed(name)

    def delete_secret(self, name):
        self.cluster.delete("Secret", name)
        self.referee.source_changed(name)

    def foo(self, name, *sources, replicas=1, **rollout):
        """A source is a Secret's name, or NAME/KEY for that key alone."""
        spec = {
            "replicas": replicas,
            "suspend": False,
            "template": template(sources, "app"),
            "rollout": {"wave": 0, "ordering": "Staged"} | rollout,
        }
        self.cluster.put("Foo", {"metadata": {"name": name, "annotations": {}}, "spec": spec})

    def edit(self, name, **spec):
        self.cluster.put("Foo", merged(self.cluster.get("Foo", name), {"spec": spec}))

    def set_image(self, name, image):
        [container] = self.cluster.get("Foo", name)["spec"]["template"]["spec"]["containers"]
        self.edit(name, template={"spec": {"containers": [container | {"image": image}]}})

    def annotate(self, name, key, value):
        patch = {"metadata": {"annotations": {f"{names.GROUP}/{key}": value}}}
        self.cluster.put("Foo", merged(self.cluster.get("Foo", name), patch))

    def lose_status(self, name):
        self.cluster.put("Foo", self.cluster.get("Foo", name) | {"status": {}})

    def delete_snapshot(self, name, snapshot):
        self.cluster.delete("Secret", snapshot)
        past = self.referee.pasts.get(name)
        past.lost_snapshot, past.holds = True, set()

    def settings(self, **changes):
        self.operator.settings = replace(self.operator.settings, **changes)
        self.operator.resync()

    def restart(self):
        self.referee.unanswered.clear()
        self.operator = Operator(self.cluster, self.referee, self.operator.settings)

    def run(self, rounds=None):
        """Lets the operator and Kubernetes move in turn: so often, or until both rest."""
        for _ in range(MOST_ROUNDS if rounds is None else rounds):
            version = self.cluster.version
            try:
                self.operator.hear()
                self.operator.work(backwards=self.backwards)
            except KilledError:
                self.restart()
            self.cluster.step()
            if self.cluster.version == version:
                if not self.cluster.news:
                    self.referee.at_rest()
                return
        assert rounds is not None, "the cluster never comes to rest"

    def wait(self, seconds):
        """The watches catch up, and the time passes."""
        end = self.cluster.now + seconds
        self.cluster.lagging.clear()
        self._come_to_rest()
        while self.cluster.now < end:
            self.cluster.now = min([end, *self.alarms()])
            self.cluster.step()
            self._come_to_rest()

    def _come_to_rest(self):
        """Progress must not depend on the resync, and a Foo must wait for something."""
        self.run()
        reasons, deployments = self.reasons(), dict(self.cluster.objects["Deployment"])
        if "Waiting" in reasons.values() and not self.operator.settings.paused:
            assert self.alarms(), f"nothing will ever happen to {reasons}"
        self.operator.resync()
        self.run()
        assert self.cluster.objects["Deployment"] == deployments, "a Foo missed its turn"
        assert self.reasons() == reasons, "a Foo was not told"

    def alarms(self):
        return [*self.operator.alarms.values(), *self.cluster.alarms()]

    def status(self, name):
        return self.cluster.get("Foo", name).get("status", {})

    def reason(self, name):
        return condition(self.status(name), "Ready").get("reason")

    def message(self, name):
        return condition(self.status(name), "Ready").get("message")

    def reasons(self):
        return {name: self.reason(name) for name in self.cluster.objects["Foo"]}

    def values(self, name):
        """Every value that a started pod of that Foo holds."""
        seen = filter(None, map(self.cluster.seen_by, self.cluster.owned("Pod", name)))
        return {value for values in seen for value in values.values()}


def template(sources, image):
    # The prefix and the variable's name tell which source a snapshot stands for.
    container = {"name": "app", "image": image, "envFrom": [], "env": []}
    for source in sources:
        name, _, key = source.partition("/")
        if key:
            reference = {"secretKeyRef": {"name": name, "key": key}}
            container["env"].append({"name": name, "valueFrom": reference})
        else:
            container["envFrom"].append({"prefix": name, "secretRef": {"name": name}})
    return {"spec": {"containers": [container]}}
