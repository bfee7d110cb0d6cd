"""One way to drive a guarded workload of any kind, or a Foo, so that one story fits them all.

They differ in how a trial ends. A CronJob shows nothing until a Job runs, so `prove` and `fail`
run one. In the other kinds the pods are there already.
"""

from tests.support.guards import Workload, deploy
from tests.support.objects import template
from tests.support.waiting import eventually

FOO = "Foo"


def create(ns, kind, name, pod, spec):
    """`spec` has the options of a ConfigGuard."""
    if kind == FOO:
        ns.foo(name, template=pod, **spec)
        return FooApp(ns, name)
    # A StatefulSet's second pod serves on while the first tries a change.
    size = {"replicas": 2} if kind == "StatefulSet" else {}
    deploy(ns, name, kind=kind, pod=pod, guard=spec, **size)
    return (CronJobApp if kind == "CronJob" else App)(ns, name, kind)


def pod(*sources, image="example/app:1", **variables):
    result = template(*sources, image=image)
    if variables:
        env = [{"name": name, "value": value} for name, value in variables.items()]
        result["spec"]["containers"][0]["env"] = env
    return result


class App(Workload):
    def edit(self, pod):
        """Replace the containers of its template."""
        self.patch({"spec": {"template": pod}})

    def has(self, password):
        """Wait until it has rolled out with that password."""
        __tracebackhide__ = True
        self.wait_for_values(PASSWORD=password)

    def tries(self, password):
        """Wait until its trial of that password lacks only the verdict."""
        __tracebackhide__ = True
        self.has(password)
        eventually(lambda: self.guard()["status"]["trial"]["soakEnds"], f"{self} soaks")

    def prove(self, password):
        __tracebackhide__ = True
        self.has(password)
        self.configure({"rollout": {"soakSeconds": 0}})
        self.wait_for_good()

    def fail(self, password, reason):
        """It gets a password, or has a template, on which its pods crash."""
        __tracebackhide__ = True
        eventually(lambda: password in self.starts(), f"{self} starts on {password}")
        self.wait_for(reason)

    def new_pod_sees(self):
        return self.replace_pod().get("PASSWORD")


class CronJobApp(App):
    def edit(self, pod):
        self.patch({"spec": {"jobTemplate": {"spec": {"template": pod}}}})

    def has(self, password):
        __tracebackhide__ = True

        def next_password():
            named = dict(entry.split("=") for entry in (self.stamp() or "").split(",") if entry)
            [first, *_] = self.template()["spec"]["containers"][0]["envFrom"]
            snapshot = named[f"secret/{first['secretRef']['name']}"]
            return self.ns.data("secret", snapshot)["PASSWORD"]

        eventually(next_password, f"the password of the next Job of {self}", equals=password)

    def tries(self, password):
        __tracebackhide__ = True
        self.has(password)
        eventually(lambda: self.guard()["status"]["trial"], f"{self} is on trial")

    def prove(self, password):
        __tracebackhide__ = True
        self.has(password)
        assert self.run_job() == ("Complete", password)
        self.wait_for_good()

    def fail(self, password, reason):
        __tracebackhide__ = True
        self.has(password)
        assert self.run_job() == ("Failed", password)
        self.wait_for(reason)

    def new_pod_sees(self):
        return self.run_job()[1]


class FooApp(App):
    """Its workload is its Deployment, and it is its own ConfigGuard."""

    def __repr__(self):
        return f"Foo {self.name}"

    def edit(self, pod):
        self.ns.edit(self.name, template=pod)

    def pods(self):
        return self.ns.pods(self.name)

    def guard(self):
        return self.ns.get("foo", self.name)

    def configure(self, spec):
        self.ns.edit(self.name, **spec)

    def annotate(self, key, value):
        self.ns.annotate(self.name, key, value)

    def wait_for(self, reason="Synced", *, message=""):
        __tracebackhide__ = True
        return self.ns.wait_for(self.name, reason, message=message)
