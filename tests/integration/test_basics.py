"""A Foo becomes a Deployment, and its status, Events and log tell how that goes."""

from tests.support import FOO_LABEL, condition, eventually, is_ready, template, uids
from tests.support.workloads import bare_foo, container, controller_uid, pod_spec, wait_for_rollout

TUTORIAL_FOO = """
apiVersion: samplecontroller.k8s.io/{version}
kind: Foo
metadata: {{name: {name}}}
spec: {{deploymentName: deploy-{name}, replicas: 1}}
"""


def conditions(foo):
    return {entry["type"]: entry["status"] for entry in foo["status"]["conditions"]}


def test_a_tutorial_foo_becomes_ready_under_both_versions_and_kubectl_can_drive_it(ns, operator):
    versions = {"foo-001": "v1alpha", "foo-002": "v1alpha1"}
    documents = [TUTORIAL_FOO.format(name=name, version=v) for name, v in versions.items()]
    ns.kubectl("apply", "-f", "-", stdin="---".join(documents))
    ns.create(bare_foo("no-spec", None))
    ns.kubectl("wait", "--for=condition=Ready", "foo", "--all", "--timeout=90s")

    assert ns.deployment("no-spec")["spec"]["replicas"] == 1
    for name in versions:
        foo, deployment = ns.get("foo", name), ns.deployment(f"deploy-{name}")
        spec = deployment["spec"]
        assert controller_uid(deployment) == foo["metadata"]["uid"]
        assert spec["selector"] == {"matchLabels": {FOO_LABEL: name}}
        assert spec["strategy"]["rollingUpdate"] == {"maxUnavailable": 0, "maxSurge": "25%"}
        assert (spec["minReadySeconds"], spec["progressDeadlineSeconds"]) == (5, 600)
        [only] = pod_spec(ns, f"deploy-{name}")["containers"]
        assert (only["name"], only["image"]) == ("nginx", "nginx:latest")
        assert conditions(foo) == {"Ready": "True", "Available": "True"}
        del foo["status"]["conditions"]
        assert foo["status"] == {
            "observedGeneration": 1,
            "replicas": 1,
            "updatedReplicas": 1,
            "availableReplicas": 1,
            "selector": f"{FOO_LABEL}={name}",
        }

    header, row = (line.split() for line in ns.kubectl("get", "foo/foo-001").stdout.splitlines())
    assert {"NAME", "READY", "REASON", "AVAILABLE", "AGE"} <= set(header)
    assert row[:6] == ["foo-001", "True", "Synced", "1", "1", "1"]

    ns.kubectl("scale", "foo/foo-001", "--replicas=0")
    assert conditions(ns.wait_for("foo-001")) == {"Ready": "True", "Available": "False"}
    assert ns.deployment("deploy-foo-001")["spec"]["replicas"] == 0
    scale = ns.api.request("GET", ns.api.path("foo", "foo-002", ns.name) + "/scale")
    assert scale["status"] == {"replicas": 1, "selector": f"{FOO_LABEL}=foo-002"}


def test_conditions_events_and_the_log_follow_a_foos_life(ns, make_operator):
    own = {"labels": {"team": "a"}, "annotations": {"note": "mine"}}
    assert ns.foo("shop", metadata=own)["status"] == {"observedGeneration": -1}
    operator = make_operator().start()
    ns.wait_for("shop")
    deployment = ns.deployment("shop")
    for metadata in (deployment["metadata"], deployment["spec"]["template"]["metadata"]):
        assert metadata["labels"] == {FOO_LABEL: "shop"}
        assert "note" not in metadata.get("annotations", {})
    [old_pod] = ns.pods("shop")

    ns.steer(hold="shop")
    ns.edit("shop", template=template(image="example/app:2"))
    foo = ns.wait_for("shop", "Progressing")
    assert conditions(foo) == {"Ready": "False", "Available": "True", "Reconciling": "True"}
    assert condition(foo, "Reconciling")["reason"] == "Progressing"
    [new_pod] = eventually(lambda: [pod for pod in ns.pods("shop") if not is_ready(pod)])
    pod_is = f"Pod {new_pod['metadata']['name']} of Foo {ns.name}/shop is"
    eventually(lambda: f"{pod_is} Pending" in operator.log())

    ns.steer(hold=None)
    assert conditions(ns.wait_for("shop")) == {"Ready": "True", "Available": "True"}
    assert container(ns, "shop")["image"] == "example/app:2"
    assert uids(ns.pods("shop")) == uids([new_pod]) != uids([old_pod])
    eventually(
        lambda: [event["reason"] for event in ns.events("shop")],
        equals=["Synced", "Progressing", "Synced"],
    )

    ns.delete("foo", "shop")
    for line in ("shop added", "shop changed", "shop deleted", f"{pod_is} Running"):
        eventually(lambda line=line: line in operator.log(), f"the log has {line!r}")


def test_an_autoscaler_owns_the_count_and_never_makes_ready_blink(ns, operator):
    ns.foo("shop", ns.secret("db", PASSWORD="one"), replicas=3)
    ns.wait_for_good("shop")
    pods = uids(ns.pods("shop"))
    ns.edit("shop", replicas=None)
    start = ns.wait_for("shop")["metadata"]["resourceVersion"]
    assert wait_for_rollout(ns, "shop") == pods

    ns.steer(hold="shop")
    for count in (5, 1, 0, 2):
        ns.patch("deployment", "shop", {"spec": {"replicas": count}}, subresource="scale")
        eventually(lambda: ns.status("shop")["replicas"], equals=count)
    ns.steer(hold=None)
    eventually(lambda: ns.status("shop")["availableReplicas"], equals=2)

    ns.edit("shop", template=template(image="example/app:2"))
    seen = []
    for event in ns.api.watch("foos", start, ns.name):
        if event["object"]["metadata"]["generation"] == 3:
            break
        seen.append(is_ready(event["object"]))
    assert seen and all(seen)
    ns.wait_for("shop")
    assert ns.deployment("shop")["spec"]["replicas"] == 2


def test_a_suspended_foo_gets_only_its_status_written(ns, operator):
    ns.create(bare_foo("never", {"suspend": True}))
    ns.foo("shop")
    ns.wait_for("shop")
    ns.edit("shop", suspend=True)
    ns.wait_for("shop", "Synced")
    ns.wait_for("never", "Suspended")
    before = len(ns.writes())

    ns.edit("shop", replicas=2, service={"spec": {"ports": [{"port": 80}]}})
    ns.wait_for("shop", "Suspended")
    ns.delete("deployment", "shop")
    eventually(lambda: condition(ns.get("foo", "shop"), "Available")["status"], equals="False")
    assert {write.resource for write in ns.writes()[before:]} <= {"foos/status", "events"}
    assert ns.list("deployments") == ns.list("services") == []

    ns.edit("shop", suspend=False)
    assert ns.wait_for("shop")["status"]["availableReplicas"] == 2
    assert ns.find("service", "shop")
