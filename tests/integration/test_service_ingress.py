"""The Service and the Ingress follow the Foo, and never disturb its pods."""

from tests.support import FOO_LABEL, eventually, uids
from tests.support.workloads import INGRESS, SERVICE


def ports(service):
    return [(port["port"], port["targetPort"]) for port in service["spec"]["ports"]]


def test_edits_reach_the_service_and_the_ingress_and_dropping_them_deletes_them(ns, operator):
    metadata = {"metadata": {"labels": {"tier": "web"}, "annotations": {"note": "x"}}}
    ns.foo("shop", deploymentName="other", service=SERVICE | metadata, ingress=INGRESS | metadata)
    ns.wait_for("shop")
    pods, first = uids(ns.pods("shop")), ns.get("service", "shop")
    assert first["spec"]["selector"] == {FOO_LABEL: "shop"}
    for body in (first, ns.get("ingress", "shop")):
        assert body["metadata"]["labels"] == {"tier": "web", FOO_LABEL: "shop"}
        assert body["metadata"]["annotations"]["note"] == "x"

    def set_spec(field, **spec):
        ns.patch("foo", "shop", [{"op": "add", "path": f"/spec/{field}", "value": {"spec": spec}}])
        ns.wait_for("shop")
        return ns.get(field, "shop")

    service = set_spec("service", type="NodePort", ports=[{"port": 81}])
    assert ports(service) == [(81, 81)] and service["spec"]["ports"][0]["nodePort"]
    assert service["metadata"]["labels"] == {FOO_LABEL: "shop"}
    assert "note" not in service["metadata"]["annotations"]
    both = [{"name": name.lower(), "port": 53, "protocol": name} for name in ("TCP", "UDP")]
    service = set_spec("service", type="LoadBalancer", externalTrafficPolicy="Local", ports=both)
    assert ports(service) == [(53, 53)] * 2 and service["spec"]["healthCheckNodePort"]
    assert set_spec("service", **SERVICE["spec"])["spec"] == first["spec"]
    service = set_spec("service", type="ExternalName", externalName="example.com")
    assert "clusterIP" not in service["spec"] and uids([service]) == uids([first])

    rules = [{"host": "shop.example.com"}]
    assert set_spec("ingress", rules=rules)["spec"] == {"rules": rules}

    ns.edit("shop", service=None, ingress=None)
    ns.wait_for("shop")
    assert ns.list("services") == ns.list("ingresses") == []
    assert uids(ns.pods("shop")) == pods


def test_drift_is_repaired_and_what_others_add_stays(ns, make_operator):
    make_operator("--resync-seconds", "3600").start()
    service = {"spec": SERVICE["spec"] | {"type": "ClusterIP"}}
    ns.foo("shop", replicas=0, service=service, ingress=INGRESS)
    ns.wait_for("shop")
    wanted = {kind: ns.get(kind, "shop")["spec"] for kind in ("service", "ingress")}
    for kind in wanted:
        ns.patch(kind, "shop", {"metadata": {"annotations": {"cloud": "theirs"}}})

    for kind, drift in (
        ("service", {"ports": [{"port": 80, "targetPort": 9}]}),
        ("service", {"ports": [{"port": 81, "targetPort": 8080}]}),
        ("service", {"selector": {"more": "labels"}}),
        ("service", {"selector": None}),
        ("service", {"type": "NodePort"}),
        ("ingress", {"defaultBackend": {"service": {"name": "other"}}}),
        ("ingress", {"defaultBackend": {"service": {"port": {"number": None, "name": "http"}}}}),
    ):
        ns.patch(kind, "shop", {"spec": drift})
        eventually(lambda k=kind: ns.get(k, "shop")["spec"], f"undo {drift}", equals=wanted[kind])

    for kind in wanted:
        assert ns.get(kind, "shop")["metadata"]["annotations"]["cloud"] == "theirs"
        ns.delete(kind, "shop")
    eventually(lambda: ports(ns.get("service", "shop")), equals=[(80, 8080)])
    eventually(lambda: ns.get("ingress", "shop")["spec"], equals=wanted["ingress"])
    ns.wait_for("shop")
