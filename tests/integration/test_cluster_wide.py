"""The default way to run: over every namespace, from install to uninstall."""

from tests.support import eventually, is_ready, uids
from tests.support.workloads import container


def test_one_operator_serves_all_namespaces_and_its_removal_leaves_them_running(
    private_cluster, ns, make_namespace, make_operator
):
    system, default = make_namespace("foo-system"), make_namespace("default")
    system.secret("config", defaultImage="nginx:1.0")
    ns.foo("shop", template=None)
    operator = make_operator(namespaces=[], config_secret=None).start()
    later = make_namespace()
    later.foo("shop", template=None)

    def images():
        return {container(each, "shop", "nginx")["image"] for each in (ns, later)}

    eventually(images, equals={"nginx:1.0"})
    assert operator.stop() == 0

    operator = make_operator(namespaces=[], config_secret="default/config").start()
    eventually(images, equals={"nginx:latest"})
    default.secret("config", defaultImage="nginx:2.0\n")
    eventually(images, equals={"nginx:2.0"})

    # Sources of one name in two namespaces have nothing to do with each other.
    for each in (ns, later):
        each.foo("api", each.secret("db", PASSWORD=each.name))
    for each in (ns, later):
        each.wait_for_values("api", PASSWORD=each.name)
        each.wait_for("shop")
    assert operator.stop() == 0

    pods = uids(ns.pods())
    private_cluster.kubectl("delete", "-f", "manifests/")
    assert private_cluster.api.find("namespace", "foo-system") is None
    assert uids(filter(is_ready, ns.pods())) == pods
    assert len(ns.list("foos")) == 2 and len(ns.snapshots("api")) == 1
