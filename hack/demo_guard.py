"""The demo's first part: one label guards ordinary workloads against a wrong password."""

from hack.cluster import Object
from hack.cluster.node.values import recorded_starts
from hack.demo_story import NAMESPACE, STEP_SECONDS, Story
from hack.demo_terminal import heading, kubectl, say

GUARDS = ("deployment-cart", "deployment-shop", "statefulset-orders")
PODS = 5
WAIT = f"--wait --timeout={STEP_SECONDS}s"


class GuardStory(Story):
    def tell(self) -> None:
        self.guard()
        self.catch_bad_password()
        self.correct_password()

    def guard(self) -> None:
        heading("Two ordinary Deployments and a StatefulSet share a password")
        self.kubectl("apply -f examples/guard/shop.yaml")
        self.expect("their pods run", lambda: self.all_run("first-password"))
        heading("Guard them with one label")
        self.kubectl(f"label namespace {NAMESPACE} samplecontroller.k8s.io/guard=true")
        self.expect_password("first-password")
        self.expect("each restarted once", lambda: len(self.takers("first-password")) == 2 * PODS)
        say("Each restarted once, onto a snapshot of the Secret. Their manifests stay as they are.")
        self.kubectl("foo status")

    def catch_bad_password(self) -> None:
        heading("Someone gets the password wrong")
        original = self.pod_uids()
        self.set_secret("shop-db", "PASSWORD", "wrong-password")
        self.expect(
            "cart is rolled back and the others are held",
            lambda: self.reasons() == ["ConfigRolledBack", "HeldBack", "HeldBack"],
        )
        self.expect("only the original pods are left", lambda: self.pod_uids() == original)
        self.expect("one pod of cart got it", lambda: self.takers("wrong-password") == ["cart"])
        say("One new pod of cart crashed, and the change was taken back. No other workload got it.")
        self.kubectl("get configguards")
        say("A pipeline learns of it from the exit code, which is 1 here.")
        kubectl(self.cluster, f"foo status deployment/cart {WAIT}", code=1)
        say(f"The {len(original)} pods that served before are the ones that serve now.")
        self.kubectl("get pods")

    def correct_password(self) -> None:
        heading("Correct the password")
        say("A change must stay healthy for 60 s before it goes further. Here 3 s will do.")
        soak = '{"spec":{"rollout":{"soakSeconds":3}}}'
        self.kubectl(f"patch configguard deployment-cart --type=merge -p '{soak}'")
        self.set_secret("shop-db", "PASSWORD", "second-password")
        self.expect_password("second-password")
        self.expect("cart went first", lambda: self.takers("second-password")[:2] == ["cart"] * 2)
        say("It went to cart, proved healthy there, and then reached the others.")
        self.kubectl(f"foo status {WAIT}")

    def expect_password(self, password: str) -> None:
        self.expect(
            f"every workload is guarded and runs {password}",
            lambda: set(self.reasons()) == {"Synced"} and self.all_run(password),
        )

    def reasons(self) -> list[str | None]:
        return [self.reason("configguard", name) for name in GUARDS]

    def all_run(self, password: str) -> bool:
        pods = self.pods()
        return len(pods) == PODS and self.values(pods, "PASSWORD") == {password}

    def takers(self, password: str) -> list[str]:
        """The workload of each pod that ever started with it, oldest first."""
        starts = recorded_starts(self.cluster.directory, NAMESPACE)
        return [str(name) for name, values in starts if values.get("PASSWORD") == password]

    def pods(self) -> list[Object]:
        return self.api.list("pods", NAMESPACE)

    def pod_uids(self) -> set[str]:
        return {pod["metadata"]["uid"] for pod in self.pods()}
