"""`make demo`: a Foo's life on a local cluster. Each claim is checked before it is printed."""

import time
from collections.abc import Callable
from contextlib import suppress

from hack.cluster import ClusterError, Object, OperatorProcess
from hack.cluster.node.pod import FOO_LABEL
from hack.cluster.node.values import recorded_values
from hack.demo_terminal import heading, kubectl, run, running_operator, say

NAMESPACE = "default"
SHARING = ("canary", "checkout", "storefront")
STEP_SECONDS = 120
METRICS = (
    "controller_runtime_reconcile_total",
    "foo_operator_foos",
    "foo_operator_rollouts_total",
)


class Demo:
    def __init__(self, operator: OperatorProcess) -> None:
        self.operator = operator
        self.cluster = operator.cluster
        self.api = operator.cluster.api

    def create(self) -> None:
        heading("Create a Foo")
        self.kubectl("apply -f examples/web.yaml")
        self.kubectl(f"wait --for=condition=Ready foo/web --timeout={STEP_SECONDS}s")
        self.kubectl("get foos")
        self.kubectl(f"get deployments,services,ingresses,secrets -l {FOO_LABEL}=web")

    def scale(self) -> None:
        heading("Scale it")
        self.kubectl("scale foo/web --replicas=3")
        self.expect("web has 3 pods", lambda: self.is_synced("web") and len(self.pods("web")) == 3)
        self.kubectl("get pods")

    def repair_drift(self) -> None:
        heading("Change its objects behind its back")
        self.kubectl("delete service web")
        self.kubectl("scale deployment/web --replicas=1")
        self.expect(
            "the Service and the 3 pods are back",
            lambda: (
                self.api.find("service", "web", NAMESPACE)
                and self.api.get("deployment", "web", NAMESPACE)["spec"]["replicas"] == 3
                and self.api.get("deployment", "web", NAMESPACE)["status"]["availableReplicas"] == 3
                and self.is_synced("web")
            ),
        )
        say("The operator has put both back.")
        self.kubectl("get deployment/web service/web")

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

    def catch_bad_password(self) -> None:
        heading("Three Foos share a password, and someone gets it wrong")
        self.kubectl("apply -f examples/shared-secret.yaml")
        self.expect_password("first-password")
        self.kubectl("get foos")
        original = self.pod_names()

        self.set_secret("database", "PASSWORD", "wrong-password")
        self.expect(
            "canary is rolled back and the others are held",
            lambda: list(map(self.reason, SHARING)) == ["ConfigRolledBack", "HeldBack", "HeldBack"],
        )
        self.expect("only the original pods are left", lambda: self.pod_names() == original)
        self.expect(
            "the others never got a second ReplicaSet",
            lambda: all(len(self.of(name, "replicasets")) == 1 for name in SHARING[1:]),
        )
        say("One new pod of canary crashed, and the change was taken back. No other Foo got it.")
        self.kubectl("get foos")
        for name in SHARING[:2]:
            self.kubectl(
                f"get foo {name} -o jsonpath='{{.status.conditions[?(@.type==\"Ready\")].message}}'"
            )
        say(f"The {len(original)} pods that served before are the ones that serve now.")
        self.kubectl("get pods")

    def correct_password(self) -> None:
        heading("Correct the password")
        self.set_secret("database", "PASSWORD", "second-password")
        self.expect_password("second-password")
        self.expect(
            "canary went first",
            lambda: max(self.pod_times("canary")) < min(self.pod_times(*SHARING[1:])),
        )
        say("It went to canary, proved healthy there, and then reached the others.")
        self.kubectl("get foos")
        self.kubectl("events --for foo/checkout")

    def metrics(self) -> None:
        heading("Scrape the metrics")
        lines = self.operator.metrics_text().splitlines()
        for name in METRICS:
            if not self.operator.metric(name):
                raise ClusterError(f"the metric {name} is missing or zero")
        say(f"From {self.operator.metrics_url}/metrics, leaving out the series at zero:")
        chosen = [line for line in lines if line.partition("{")[0] in METRICS]
        print(*(line for line in chosen if not line.endswith(" 0.0")), sep="\n")

    def kubectl(self, arguments: str) -> None:
        kubectl(self.cluster, arguments)

    def set_secret(self, name: str, key: str, value: str) -> None:
        self.kubectl(f"""patch secret {name} -p '{{"stringData":{{"{key}":"{value}"}}}}'""")

    def expect(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + STEP_SECONDS
        while self.operator.running and time.monotonic() < deadline:
            with suppress(KeyError):  # A status that is not filled in yet.
                if holds():
                    return
            time.sleep(0.25)
        self.kubectl("get foos,pods")
        log = "\n".join(self.operator.log().splitlines()[-30:])
        raise ClusterError(f"this did not happen: {what}. The end of the operator's log:\n{log}")

    def expect_password(self, password: str) -> None:
        def is_good(name: str) -> bool:
            config = self.api.get("foo", name, NAMESPACE)["status"]["config"]
            return bool(config["lastGood"] == config["current"])

        self.expect(
            f"every Foo runs {password}",
            lambda: all(self.runs(n, "PASSWORD", password) and is_good(n) for n in SHARING),
        )

    def of(self, foo: str, kind: str) -> list[Object]:
        return self.api.list(kind, NAMESPACE, labelSelector=f"{FOO_LABEL}={foo}")

    def pods(self, foo: str) -> list[Object]:
        return self.of(foo, "pods")

    def pod_names(self) -> set[str]:
        return {pod["metadata"]["name"] for pod in self.api.list("pods", NAMESPACE)}

    def pod_times(self, *foos: str) -> list[str]:
        return [pod["metadata"]["creationTimestamp"] for foo in foos for pod in self.pods(foo)]

    def reason(self, name: str) -> str | None:
        foo = self.api.get("foo", name, NAMESPACE)
        if foo["status"]["observedGeneration"] != foo["metadata"]["generation"]:
            return None
        reasons: dict[str, str] = {c["type"]: c["reason"] for c in foo["status"]["conditions"]}
        return reasons["Ready"]

    def is_synced(self, name: str) -> bool:
        return self.reason(name) == "Synced"

    def runs(self, name: str, key: str, value: str) -> bool:
        seen = {
            recorded_values(self.cluster.directory, pod["metadata"]["uid"])[key]
            if pod["status"]["phase"] == "Running"
            else None
            for pod in self.pods(name)
        }
        return seen == {value} and self.is_synced(name)


def main() -> None:
    with running_operator() as operator:
        demo = Demo(operator)
        demo.create()
        demo.scale()
        demo.repair_drift()
        demo.change_secret()
        demo.delete()
        demo.catch_bad_password()
        demo.correct_password()
        demo.metrics()
        heading("Clean up")
        if code := operator.stop():
            raise ClusterError(f"the operator answered SIGTERM with exit code {code}")
    say("The local cluster is gone. `make playground` starts one that stays.")


if __name__ == "__main__":
    run(main)
