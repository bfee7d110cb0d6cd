"""The demo's second part: a Foo's life."""

from hack.cluster import Object
from hack.cluster.node.pod import FOO_LABEL
from hack.demo_story import NAMESPACE, STEP_SECONDS, Story
from hack.demo_terminal import heading, say


class FooStory(Story):
    def tell(self) -> None:
        self.create()
        self.repair_drift()
        self.change_secret()
        self.delete()

    def create(self) -> None:
        heading("A Foo describes a whole application in one object")
        self.kubectl("apply -f examples/web.yaml")
        self.kubectl(f"wait --for=condition=Ready foo/web --timeout={STEP_SECONDS}s")
        self.kubectl("get foos")
        self.kubectl(f"get deployments,services,ingresses,secrets -l {FOO_LABEL}=web")

    def repair_drift(self) -> None:
        heading("Delete its Service behind its back")
        self.kubectl("delete service web")
        self.expect("the Service is back", lambda: self.api.find("service", "web", NAMESPACE))
        say("The operator has put it back.")
        self.kubectl("get service/web")

    def change_secret(self) -> None:
        heading("Change its Secret")
        self.set_secret("web-api", "API_KEY", "second-key")
        self.expect("web runs the new key", lambda: self.runs("web", "API_KEY", "second-key"))
        self.expect("there was one rollout", lambda: len(self.of("web", "replicasets")) == 2)
        say("One rollout took the new key to every pod. Each revision is an immutable snapshot.")
        self.kubectl(f"get replicasets,secrets -l {FOO_LABEL}=web")

    def delete(self) -> None:
        heading("Delete it")
        self.kubectl("delete -f examples/web.yaml")
        kinds = ("deployments", "pods", "services", "ingresses", "secrets")
        self.expect("all that web owned is gone", lambda: not any(self.of("web", k) for k in kinds))
        self.kubectl(f"get {','.join(kinds)} -l {FOO_LABEL}=web")

    def of(self, foo: str, kind: str) -> list[Object]:
        return self.api.list(kind, NAMESPACE, labelSelector=f"{FOO_LABEL}={foo}")

    def runs(self, name: str, key: str, value: str) -> bool:
        seen = self.values(self.of(name, "pods"), key)
        return seen == {value} and self.reason("foo", name) == "Synced"
