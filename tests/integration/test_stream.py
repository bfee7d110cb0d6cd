"""What the watch stream sends, whom it refuses, and how it resumes."""

import pytest

from tests.support import eventually, template
from tests.support.stream import Stream, account, name_in, refusal, serving

TWO_KINDS = {"kind": ["configmaps", "podtemplates"], "labelSelector": "test"}


@pytest.fixture
def url(cluster):
    with serving(cluster.write_kubeconfig(cluster.token()), heartbeat_seconds=0.3) as url:
        yield url


@pytest.fixture
def token(cluster):
    return cluster.admin_token


def put(ns, kind, name, **labels):
    metadata = {"name": name, "labels": {"test": ""} | labels}
    fields = {"template": template()} if kind == "PodTemplate" else {}
    return ns.apply({"apiVersion": "v1", "kind": kind, "metadata": metadata} | fields)


def told(lines):
    return [(line["type"], name_in(line)) for line in lines if line["type"] != "HEARTBEAT"]


def test_the_initial_state_comes_first_then_changes_and_heartbeats(ns, url, token):
    put(ns, "ConfigMap", "map")
    put(ns, "PodTemplate", "template")
    with Stream(url, token, namespace=ns.name, **TWO_KINDS) as stream:
        assert stream.response.headers["Content-Type"] == "application/x-ndjson"
        initial = stream.until("SYNCED")
        assert told(initial) == [("ADDED", "map"), ("ADDED", "template"), ("SYNCED", None)]
        assert [line["resource"] for line in initial] == ["configmaps", "podtemplates", None]
        assert initial[0]["object"] == ns.get("ConfigMap", "map")

        put(ns, "PodTemplate", "template", colour="red")
        assert told([stream.next()]) == [("MODIFIED", "template")]
        ns.delete("ConfigMap", "map")
        assert told([stream.next()]) == [("DELETED", "map")]
        for line in [*initial, *stream.until("HEARTBEAT")]:
            assert list(line) == ["type", "resource", "object", "cursor"] and line["cursor"]


def test_namespace_and_selectors_narrow_it(ns, make_namespace, url, token):
    put(make_namespace(), "ConfigMap", "elsewhere", colour="red")
    for name, colour in (("a", "red"), ("b", "red"), ("c", "blue")):
        put(ns, "ConfigMap", name, colour=colour)
    selectors = {"labelSelector": "colour in (red)", "fieldSelector": "metadata.name!=b"}
    with Stream(url, token, kind="cm", namespace=ns.name, **selectors) as stream:
        assert told(stream.until()) == [("ADDED", "a"), ("SYNCED", None)]
        put(ns, "ConfigMap", "b", colour="green")
        put(ns, "ConfigMap", "a", colour="green")
        assert told([stream.next()]) == [("DELETED", "a")]


def test_large_objects_and_any_text_come_through_whole(ns, url, token):
    text = "é🙂\u2028\n\x1b" + "x" * 900_000
    ns.config_map("big", text=text)
    selector = "metadata.name=big"
    with Stream(url, token, kind="cm", namespace=ns.name, fieldSelector=selector) as stream:
        assert stream.until()[0]["object"]["data"] == {"text": text}
        ns.config_map("big", text=text + "!")
        assert stream.next()["object"]["data"] == {"text": text + "!"}


def test_kinds_are_spelt_as_in_kubectl(ns, url, token):
    ns.foo("shop")
    kinds = ["Foo", "FOOS", "foos.samplecontroller.k8s.io,foo.v1alpha1.samplecontroller.k8s.io"]
    with Stream(url, token, kind=[*kinds, "deploy.apps", "po"], namespace=ns.name) as stream:
        lines = stream.until()
    assert told(lines) == [("ADDED", "shop"), ("SYNCED", None)]
    assert lines[0]["resource"] == "foos.samplecontroller.k8s.io"


def test_an_unknown_kind_is_404_with_the_nearest_names(url, token):
    status, message = refusal(url, token, kind=["pods", "deploymnets"])
    assert status == 404 and "'deploymnets'; nearest: deployments.apps" in message


def test_a_cursor_resumes_after_any_line_on_another_server(ns, cluster, url, token):
    for name in ("a", "a-b", "b"):
        put(ns, "ConfigMap", name)
    for name in ("a", "z"):
        put(ns, "PodTemplate", name)
    with Stream(url, token, namespace=ns.name, **TWO_KINDS) as stream:
        lines = stream.until()
        # Among objects that a resumed list has passed, and among those that it has yet to reach.
        for change in (
            lambda: ns.delete("ConfigMap", "a"),
            lambda: put(ns, "PodTemplate", "z", colour="red"),
            lambda: put(ns, "ConfigMap", "aa"),
            lambda: ns.delete("PodTemplate", "a"),
        ):
            change()
            lines.append(stream.next())
    assert len(lines) == 10

    respelt = {"kind": "PodTemplate,cm", "labelSelector": "test", "namespace": ns.name}
    with serving(cluster.kubeconfig) as other:
        for sent, line in enumerate(lines[:-1], 1):
            with Stream(other, token, cursor=line["cursor"], **respelt) as stream:
                rest = [stream.next() for _ in lines[sent:]]
            for resource in ("configmaps", "podtemplates", None):
                got, wanted = (
                    [
                        (each["type"], each["object"])
                        for each in part
                        if each["resource"] == resource
                    ]
                    for part in (rest, lines[sent:])
                )
                assert got == wanted, f"after line {sent}"


def test_resuming_after_synced_needs_no_list(ns, url, token):
    query = {"kind": "cm", "namespace": ns.name, "labelSelector": "test"}
    with Stream(url, token, **query) as stream:
        cursor = stream.until("HEARTBEAT")[-1]["cursor"]
    put(ns, "ConfigMap", "missed")
    cannot_list = account(ns, ("", "configmaps", "watch"))
    assert refusal(url, cannot_list, **query)[0] == 403
    with Stream(url, cannot_list, cursor=cursor, **query) as stream:
        assert told([stream.next()]) == [("ADDED", "missed")]


def test_one_kind_starts_at_a_resource_version(ns, url, token):
    version = put(ns, "PodTemplate", "before")["metadata"]["resourceVersion"]
    put(ns, "PodTemplate", "after")
    query = {"kind": "podtemplates", "namespace": ns.name}
    with Stream(url, token, resourceVersion=version, **query) as stream:
        assert told(stream.until("ADDED")) == [("SYNCED", None), ("ADDED", "after")]
    with Stream(url, token, resourceVersion="0", **query) as stream:
        assert told(stream.until()) == [("ADDED", "after"), ("ADDED", "before"), ("SYNCED", None)]


def test_no_token_or_a_wrong_one_is_401(url):
    for header in (None, "Bearer", "Bearer wrong", "Basic dXNlcjpwYXNz", "Bearer é"):
        headers = {"Authorization": header} if header else {}
        # Not even whether a kind exists is told to a stranger.
        for kind in ("pods", "nonsense"):
            assert refusal(url, None, kind=kind, headers=headers)[0] == 401, header
    with Stream(url, None, kind="pods") as stream:
        assert stream.response.headers["WWW-Authenticate"] == "Bearer"


def test_the_caller_has_its_own_rights_and_not_the_operators(ns, url):
    token = account(ns, ("", "podtemplates", "list watch"), ("", "services", "list"))
    # The operator may watch all of these but pod templates.
    with Stream(url, token, kind="podtemplates", namespace=ns.name) as stream:
        assert told(stream.until()) == [("SYNCED", None)]
    for kind, verb in (("pods", "list"), ("services", "watch")):
        status, message = refusal(url, token, kind=["podtemplates", kind], namespace=ns.name)
        assert status == 403 and f'cannot {verb} resource "{kind}"' in message
    assert refusal(url, token, kind="podtemplates")[0] == 403


def test_secrets_are_refused_under_every_spelling(ns, url, token):
    spellings = "secrets secret Secret SECRETS secrets. secrets.v1 Secret.v1. pods,secrets"
    for kind in (*spellings.split(), " secrets", ["pods", "secrets"]):
        refused = refusal(url, token, kind=kind, namespace=ns.name)
        assert refused == (403, "Secrets are never streamed"), kind
    assert refusal(url, token, kind="pods/../secrets")[0] == 404
    assert refusal(url, token, kind="pods", namespace=f"{ns.name}/secrets?")[0] == 400


def test_a_malformed_request_is_400_and_names_the_cause(ns, url, token):
    with Stream(url, token, kind="pods", namespace=ns.name) as stream:
        cursor = stream.until()[-1]["cursor"]
    for query, cause in (
        ({"kind": None}, "a kind is missing"),
        ({"kind": "pods,"}, "a kind is missing"),
        ({"kind": ["pods"] * 17}, "the limit is 16"),
        ({"kind": "bindings"}, "bindings cannot be watched"),
        ({"cursor": "nonsense"}, "cursor is malformed"),
        ({"cursor": cursor[:-3]}, "cursor is malformed"),
        ({"cursor": cursor, "kind": "services"}, "cursor is from another watch"),
        ({"cursor": cursor, "labelSelector": "a"}, "cursor is from another watch"),
        ({"cursor": cursor, "resourceVersion": "5"}, "not both"),
        ({"resourceVersion": "-1"}, "resourceVersion '-1'"),
        ({"resourceVersion": "5", "kind": "po,no"}, "one kind"),
        ({"labelSelector": "a in ("}, "unable to parse requirement"),
        ({"fieldSelector": "nonsense"}, "invalid selector"),
        ({"fieldSelector": "spec.nodeName=a", "kind": "po,svc"}, "services: "),
        ({"labelselector": "a"}, "unknown parameter 'labelselector'"),
        ({"namespace": ["a", "b"]}, "namespace may be given only once"),
        ({"namespace": ".."}, "namespace '..'"),
    ):
        status, message = refusal(url, token, **({"kind": "pods", "namespace": ns.name} | query))
        assert status == 400 and cause in message, (query, message)


def test_a_list_of_many_pages_is_complete_and_resumes_in_a_later_page(ns, url, token):
    names = [f"map-{number:02}" for number in range(30)]
    for name in names:
        ns.config_map(name, padding="x" * 20_000)
    eventually(lambda: ns.get("ConfigMap", "kube-root-ca.crt"))
    with Stream(url, token, kind="cm", namespace=ns.name) as stream:
        lines = stream.until()
    assert list(map(name_in, lines)) == ["kube-root-ca.crt", *names, None]
    with Stream(url, token, kind="cm", namespace=ns.name, cursor=lines[22]["cursor"]) as stream:
        assert stream.until() == lines[23:]
