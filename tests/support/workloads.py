"""The objects around a Foo, as users write them, and ways to read the ones that it owns."""

from tests.support.namespace import FOO_API_VERSION
from tests.support.objects import template, uids
from tests.support.waiting import eventually

SERVICE = {"spec": {"ports": [{"port": 80, "targetPort": 8080}]}}
INGRESS = {"spec": {"defaultBackend": {"service": {"name": "shop", "port": {"number": 80}}}}}


def bare_foo(name, spec, api_version=FOO_API_VERSION):
    """A Foo with this spec and nothing more, unlike `ns.foo`."""
    return {"apiVersion": api_version, "kind": "Foo", "metadata": {"name": name}, "spec": spec}


def app_template(pod=None, **container):
    """`template()` with more fields in its container, and with `pod` in its pod spec."""
    result = template(**(pod or {}))
    result["spec"]["containers"][0] |= container
    return result


def plain(kind, name, spec=None, **metadata):
    """A Deployment, Service or Ingress that no Foo made. `spec` replaces fields of a usual one."""
    labels = {"app": name}
    pods = template() | {"metadata": {"labels": labels}}
    api_version, usual = {
        "Deployment": ("apps/v1", {"selector": {"matchLabels": labels}, "template": pods}),
        "Service": ("v1", SERVICE["spec"] | {"selector": labels}),
        "Ingress": ("networking.k8s.io/v1", INGRESS["spec"]),
    }[kind]
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name} | metadata,
        "spec": usual | (spec or {}),
    }


def controlled_by(owner):
    identity = {field: owner["metadata"][field] for field in ("name", "uid")}
    return [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True} | identity
    ]


def controller_uid(body):
    owners = body["metadata"].get("ownerReferences", [])
    return next((owner["uid"] for owner in owners if owner.get("controller")), None)


def names(bodies):
    return {body["metadata"]["name"] for body in bodies}


def pod_spec(ns, deployment):
    return ns.deployment(deployment)["spec"]["template"]["spec"]


def container(ns, deployment, name="app"):
    return {each["name"]: each for each in pod_spec(ns, deployment)["containers"]}[name]


def wait_for_rollout(ns, name):
    """Return the UIDs of the namespace's pods once that Deployment has nothing left to do."""

    def rolled_out():
        deployment = ns.deployment(name)
        status, wanted = deployment["status"], deployment["spec"]["replicas"]
        assert status["observedGeneration"] == deployment["metadata"]["generation"]
        for count in ("replicas", "updatedReplicas", "availableReplicas"):
            assert status.get(count, 0) == wanted, status

    eventually(rolled_out, f"Deployment {name} has rolled out")
    return uids(ns.pods())


def wait_until_idle(operator, reconciles=1):
    """Wait until the operator has made that many reconciles since its start, and has none to do."""

    def idle():
        totals = {}
        for sample in operator.metrics():
            totals[sample.name] = totals.get(sample.name, 0) + sample.value
        assert totals["controller_runtime_reconcile_total"] >= reconciles
        assert totals["workqueue_depth"] == totals["controller_runtime_active_workers"] == 0

    eventually(idle, "the operator is idle")
