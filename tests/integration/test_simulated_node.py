"""The local cluster does what the other tests rely on. No operator runs here."""

from datetime import UTC, datetime, timedelta

import pytest

from hack.cluster import ApiError
from tests.support import FOO_LABEL, condition, consistently, eventually, is_ready, template
from tests.support.rbac_usage import FOO_GROUP, used_rights


def deploy(ns, pod_template, name="app", **metadata):
    labels = {FOO_LABEL: name}
    return ns.apply(
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": name, **metadata},
            "spec": {
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, **pod_template},
            },
        }
    )


def container(ns, name="app"):
    return ns.pods(name)[0]["status"]["containerStatuses"][0]


def wait_until_waiting(ns, reason, name="app"):
    eventually(lambda: container(ns, name)["state"]["waiting"]["reason"], equals=reason)
    return ns.pods(name)[0]


def test_a_pod_keeps_the_values_it_started_with_until_it_is_replaced(ns):
    ns.secret("db", PASSWORD="one")
    deploy(ns, template("db"))
    ns.wait_for_values("app", PASSWORD="one")

    ns.secret("db", PASSWORD="two")
    ns.steer(revoked="unrelated")
    consistently(lambda: ns.values("app", "PASSWORD"), equals={"one"}, seconds=1)

    deploy(ns, template("db", image="example/app:2"))
    ns.wait_for_values("app", PASSWORD="two")
    eventually(lambda: ns.deployment("app")["status"]["availableReplicas"], equals=1)


def test_a_pod_sees_exactly_the_keys_that_it_names(ns):
    ns.secret("s", a="1", b="2", unseen="crash")
    ns.config_map("c", text="żółć 🎉", binary=b"\xff")
    from_secret = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "s", "key": "a"}}}
    app = {
        "name": "app",
        "image": "app",
        "env": [from_secret],
        "envFrom": [{"secretRef": {"name": "absent", "optional": True}}],
        "volumeMounts": [{"name": "part", "mountPath": "/b", "subPath": "b"}],
    }
    init = {"name": "init", "image": "init", "env": [{"name": "A", "value": "literal"}]}
    volumes = [
        {"name": "items", "secret": {"secretName": "s", "items": [{"key": "b", "path": "x/b"}]}},
        {"name": "part", "secret": {"secretName": "s"}},
        {"name": "all", "projected": {"sources": [{"configMap": {"name": "c"}}]}},
    ]
    deploy(ns, {"spec": {"containers": [app], "initContainers": [init], "volumes": volumes}})

    [pod] = ns.wait_for_values("app")
    assert ns.seen_by(pod) == {
        "A": "1",
        "init/A": "literal",
        "items/x/b": "2",
        "part/b": "2",
        "all/text": "żółć 🎉",
        "all/binary": "\udcff",
    }


def test_a_bad_value_crash_loops_until_it_is_allowed(ns):
    ns.secret("db", PASSWORD="wrong")
    deploy(ns, template("db"))
    eventually(lambda: container(ns)["restartCount"] >= 3)

    pod = wait_until_waiting(ns, "CrashLoopBackOff")
    assert pod["status"]["phase"] == "Running"
    assert not is_ready(pod)
    assert container(ns)["lastState"]["terminated"]["exitCode"] == 1

    ns.steer(allowed="wrong")
    ns.wait_for_values("app", PASSWORD="wrong")


def test_revoking_a_value_crashes_running_pods_and_can_be_backdated(ns):
    ns.secret("db", PASSWORD="old\n")
    deploy(ns, template("db"))
    ns.wait_for_values("app")

    ns.steer(revoked=["other", "old"], backdateSeconds=3600)
    pod = wait_until_waiting(ns, "CrashLoopBackOff")
    since = datetime.fromisoformat(condition(pod)["lastTransitionTime"])
    assert datetime.now(UTC) - since >= timedelta(hours=1)

    ns.steer(revoked=None)
    ns.wait_for_values("app")


def test_an_unready_value_runs_without_restarts(ns):
    ns.config_map("mode", MODE="unready")
    deploy(ns, template("configmap/mode"))
    eventually(lambda: container(ns)["state"]["running"])
    consistently(lambda: (container(ns)["ready"], container(ns)["restartCount"]), equals=(False, 0))


def test_a_missing_source_blocks_the_pod_until_it_appears(ns):
    deploy(ns, template("db"))
    assert wait_until_waiting(ns, "CreateContainerConfigError")["status"]["phase"] == "Pending"
    ns.secret("db", PASSWORD="one")
    ns.wait_for_values("app", PASSWORD="one")


def test_pods_that_cannot_be_pulled_or_scheduled_stay_pending(ns):
    deploy(ns, template(image="unpullable"), "image")
    deploy(ns, template(nodeSelector={"disk": "ssd"}), "node")
    wait_until_waiting(ns, "ImagePullBackOff", "image")
    eventually(
        lambda: [entry["reason"] for entry in ns.pods("node")[0]["status"]["conditions"]],
        equals=["Unschedulable"],
    )
    assert [pod["status"]["phase"] for pod in ns.pods()] == ["Pending", "Pending"]


def test_hold_stops_only_the_named_pods(ns):
    ns.steer(hold="app")
    deploy(ns, template())
    deploy(ns, template(), "other")
    ns.wait_for_values("other")
    wait_until_waiting(ns, "ContainerCreating")
    ns.steer(hold=None)
    ns.wait_for_values("app")


def test_what_a_foo_owns_is_collected_with_it(ns):
    foo = ns.foo("app")
    owner = {key: foo[key] for key in ("apiVersion", "kind")}
    deploy(ns, template(), ownerReferences=[owner | {"name": "app", "uid": foo["metadata"]["uid"]}])
    ns.wait_for_values("app")
    ns.delete("foo", "app")
    eventually(ns.pods, equals=[])


def test_the_audit_log_holds_the_operators_requests_and_no_others(ns, cluster):
    as_operator = cluster.write_kubeconfig(cluster.token(), namespace=ns.name)
    ns.foo("app")
    ns.kubectl("get", "foos", kubeconfig=as_operator)
    ns.kubectl("get", "serviceaccounts", kubeconfig=as_operator, check=False)

    eventually(
        lambda: [(request.verb, request.resource, request.code) for request in ns.requests()],
        equals=[("list", "foos", 200), ("list", "serviceaccounts", 403)],
    )
    assert used_rights(ns.requests()) == {(FOO_GROUP, "foos", "list")}


def test_the_node_outlives_the_api_server_and_old_watches_do_not(private_cluster, ns):
    before = ns.secret("db", PASSWORD="one")["metadata"]["resourceVersion"]
    deploy(ns, template("db"))
    ns.wait_for_values("app")

    private_cluster.stop_apiserver()
    assert not ns.api.ready()
    private_cluster.compact()
    private_cluster.start_apiserver()

    with pytest.raises(ApiError, match="410"):
        next(ns.api.watch("secrets", before, ns.name))
    ns.steer(revoked="one")
    wait_until_waiting(ns, "CrashLoopBackOff")
