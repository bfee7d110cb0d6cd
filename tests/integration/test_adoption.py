"""A Foo takes over objects that exist, and restarts pods only if their spec has to change."""

from tests.support import FOO_LABEL, eventually, template, uids
from tests.support.workloads import (
    INGRESS,
    SERVICE,
    app_template,
    bare_foo,
    container,
    controlled_by,
    controller_uid,
    names,
    plain,
    pod_spec,
    wait_for_rollout,
    wait_until_idle,
)

LABELLED = {"labels": {FOO_LABEL: "shop"}}


def deployment_of(pods, name="shop", spec=None, **metadata):
    pods = pods | {"metadata": {"labels": {"app": name}}}
    return plain("Deployment", name, {"template": pods} | (spec or {}), **metadata)


def test_takeover_from_sample_controller_restarts_no_pod(ns, make_operator):
    foo = ns.create(bare_foo("example-foo", {"deploymentName": "example", "replicas": 2}))
    ns.patch("foo", "example-foo", {"status": {"availableReplicas": 2}}, subresource="status")
    labels = {"app": "nginx", "controller": "example-foo"}
    spec = {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": "nginx", "image": "nginx:latest"}]},
        },
    }
    theirs = plain("Deployment", "example", spec, ownerReferences=controlled_by(foo))
    ns.create(theirs, fieldManager="sample-controller")
    pods = wait_for_rollout(ns, "example")

    operator = make_operator().start()
    assert ns.wait_for("example-foo")["status"]["selector"] == "app=nginx,controller=example-foo"
    assert ns.deployment("example")["metadata"]["labels"] == {FOO_LABEL: "example-foo"}
    assert wait_for_rollout(ns, "example") == pods

    ns.edit("example-foo", replicas=3, rollout={"minReadySeconds": 0})
    ns.wait_for("example-foo")
    assert wait_for_rollout(ns, "example") > pods
    assert operator.stop() == 0
    successor = make_operator().start()
    wait_until_idle(successor)
    assert successor.writes() == []
    assert len(ns.replica_sets()) == 1

    ns.settings(defaultImage="nginx:1.27")
    eventually(lambda: container(ns, "example", "nginx")["image"], equals="nginx:1.27")
    assert wait_for_rollout(ns, "example").isdisjoint(pods)
    assert len(ns.pods("example-foo")) == 3
    assert ns.deployment("example")["spec"]["selector"] == spec["selector"]


def test_plain_objects_are_adopted_once_labelled_and_keep_their_pods_and_addresses(ns, operator):
    pods = app_template(
        env=[{"name": "MODE", "value": "a"}],
        ports=[{"containerPort": 8080}],
        resources={"requests": {"cpu": "1000m"}},
    )
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["shop"]}]}
    ns.create(deployment_of(pods, spec={"replicas": 2, "selector": selector}))
    service = ns.create(plain("Service", "shop", {"type": "NodePort"}))
    ns.create(plain("Ingress", "shop", {"rules": [{"host": "old.example.com"}]}))
    running = wait_for_rollout(ns, "shop")
    node_port = {"spec": SERVICE["spec"] | {"type": "NodePort"}}
    foo = ns.foo("shop", template=pods, replicas=None, service=node_port, ingress=INGRESS)
    ns.wait_for("shop", "ErrResourceExists", message=f"{FOO_LABEL}=shop")

    kinds = ("deployment", "service", "ingress")
    for kind in kinds:
        ns.patch(kind, "shop", {"metadata": LABELLED})
    assert ns.wait_for("shop")["status"]["selector"] == "app in (shop)"
    assert {controller_uid(ns.get(kind, "shop")) for kind in kinds} == uids([foo])
    assert wait_for_rollout(ns, "shop") == running
    assert ns.get("service", "shop")["spec"] == service["spec"]
    assert ns.get("ingress", "shop")["spec"] == INGRESS["spec"]

    # The fields are the Foo's now, so dropping them from it removes them.
    ns.edit("shop", template=template(), rollout={"strategy": {"type": "Recreate"}})
    ns.wait_for("shop")
    assert container(ns, "shop").keys().isdisjoint({"env", "ports"})
    assert container(ns, "shop")["resources"] == {}
    assert ns.deployment("shop")["spec"]["selector"] == selector
    assert len(ns.pods("shop")) == 2

    wanted = ns.deployment("shop")["spec"]["template"]
    ns.kubectl("rollout", "undo", "deployment/shop")
    eventually(lambda: ns.deployment("shop")["spec"]["template"], equals=wanted)


def test_adoption_replaces_a_pod_spec_that_differs_unless_the_foos_is_refused(ns, operator):
    ns.secret("db", PASSWORD="one")
    ns.secret("old", OLD="x")
    found = template("old", "db", volumes=[{"name": "tmp", "emptyDir": {}}])
    found["spec"]["containers"].append({"name": "legacy", "image": "example/legacy:1"})
    found["spec"]["serviceAccountName"] = "default"
    original = ns.apply(deployment_of(found, **LABELLED), manager="helm")
    running = wait_for_rollout(ns, "shop")

    ns.foo("shop", template=app_template(imagePullPolicy="Sometimes"))
    ns.wait_for("shop", "InvalidSpec", message="imagePullPolicy")
    assert ns.deployment("shop")["spec"] == original["spec"]
    assert uids(ns.pods()) == running

    ns.edit("shop", template=template("db"), rollout={"strategy": {"type": "Recreate"}})
    ns.wait_for("shop")
    [pod] = ns.wait_for_values("shop", PASSWORD="one")
    assert ns.seen_by(pod) == {"PASSWORD": "one"}
    assert [each["name"] for each in pod_spec(ns, "shop")["containers"]] == ["app"]
    assert pod_spec(ns, "shop").keys().isdisjoint({"volumes", "serviceAccountName"})
    assert len(ns.replica_sets()) == 2


def test_orphaned_objects_are_adopted_again_by_a_new_foo_and_after_a_restore(
    ns, make_namespace, make_operator
):
    restored = make_namespace()
    make_operator(namespaces=[ns, restored]).start()
    sources = [ns.secret("db", PASSWORD="one"), ns.config_map("flags", MODE="a")]
    spec = {"template": template(*sources), "service": SERVICE, "ingress": INGRESS}
    ns.foo("shop", **spec)
    ns.wait_for_good("shop", 1)
    sources[0] = ns.secret("db", PASSWORD="two")
    ns.wait_for_good("shop", 2)

    def dependents(where):
        named = [where.get(kind, "shop") for kind in ("deployment", "service", "ingress")]
        return where.snapshots("shop") + named

    def assert_adopted(where):
        before, pods = uids(dependents(where)), wait_for_rollout(where, "shop")
        foo = where.foo("shop", **spec)
        where.wait_for_good("shop", 2)
        where.wait_for("shop")
        eventually(lambda: set(map(controller_uid, dependents(where))), equals=uids([foo]))
        assert uids(dependents(where)) == before
        assert wait_for_rollout(where, "shop") == pods

    ns.delete("foo", "shop", propagationPolicy="Orphan")
    eventually(lambda: ns.find("foo", "shop") is None)
    assert set(map(controller_uid, dependents(ns))) == {None}
    assert_adopted(ns)

    for body in sources + dependents(ns):
        kept = ("name", "labels", "annotations")
        body["metadata"] = {key: value for key, value in body["metadata"].items() if key in kept}
        for allocated in ("clusterIP", "clusterIPs"):
            body.get("spec", {}).pop(allocated, None)
        restored.create(body)
    assert_adopted(restored)
    assert names(dependents(restored)) == names(dependents(ns))
