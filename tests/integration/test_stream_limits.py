"""Many readers, stalled readers, and what they leave behind at the API server."""

import re
import ssl
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from foo_operator.kube import kind_watch
from tests.support import eventually
from tests.support.stream import Stream, account, name_in, refusal, serving


class Gadgets:
    """A kind of the test's own, so that the API server's count of its watches is ours alone."""

    def __init__(self, ns):
        self.ns = ns
        self.group = f"{uuid.uuid4().hex[:8]}.example.com"
        self.kind = f"gadgets.{self.group}"
        self.query = {"kind": self.kind, "namespace": ns.name}
        self._path = f"/apis/{self.group}/v1/namespaces/{ns.name}/gadgets"

    def define(self):
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        version = {"name": "v1", "served": True, "storage": True}
        self.ns.api.create(
            {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": self.kind},
                "spec": {
                    "group": self.group,
                    "scope": "Namespaced",
                    "names": {"plural": "gadgets", "kind": "Gadget", "shortNames": ["gdg"]},
                    "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
                },
            }
        )

    def create(self, name, **fields):
        body = {"apiVersion": f"{self.group}/v1", "kind": "Gadget", "metadata": {"name": name}}
        self.ns.api.request("POST", self._path, body | fields)

    def flood(self):
        """More than all the socket buffers on the way can hold."""
        names = [f"big-{number:02}" for number in range(8)]
        for name in names:
            self.create(name, padding="x" * 400_000)
        return names

    def upstream_watches(self):
        cluster = self.ns.cluster
        request = urllib.request.Request(
            f"{cluster.server}/metrics", headers={"Authorization": f"Bearer {cluster.admin_token}"}
        )
        tls = urllib.request.HTTPSHandler(
            context=ssl.create_default_context(cafile=cluster.authority)
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), tls).open(
            request
        ) as reply:
            metrics = reply.read().decode()
        series = rf'apiserver_longrunning_requests{{.*"{self.group}".*scope="namespace".*}} (\d+)'
        return sum(map(int, re.findall(series, metrics)))


@pytest.fixture
def token(cluster):
    return cluster.admin_token


@pytest.fixture
def gadgets(ns, cluster, token):
    gadgets = Gadgets(ns)
    with serving(cluster.kubeconfig) as url:
        assert refusal(url, token, **gadgets.query)[0] == 404
        gadgets.define()
        eventually(lambda: is_admitted(url, token, kind=f"GDG.{gadgets.group}"))
    yield gadgets
    ns.api.delete("customresourcedefinitions", gadgets.kind)


def is_admitted(url, token, **query):
    with Stream(url, token, **query) as stream:
        return stream.status == 200


def test_200_readers_all_get_a_change_and_leave_no_watch_behind(ns, cluster, token, gadgets):
    with serving(cluster.kubeconfig) as url:
        with ExitStack() as readers, ThreadPoolExecutor(200) as threads:
            opened = threads.map(lambda _: Stream(url, token, **gadgets.query), range(200))
            streams = [readers.enter_context(stream) for stream in opened]
            assert {stream.next()["type"] for stream in streams} == {"SYNCED"}
            assert gadgets.upstream_watches() == 200
            gadgets.create("news")
            assert {name_in(stream.next()) for stream in streams} == {"news"}
        # Nor does a request that is refused after its first kind was opened.
        limited = account(ns, (gadgets.group, "gadgets", "list watch"))
        status, message = refusal(url, limited, kind=[gadgets.kind, "pods"], namespace=ns.name)
        assert status == 403 and message.startswith("pods")
        eventually(gadgets.upstream_watches, equals=0)


def test_a_stalled_reader_holds_up_no_one_loses_nothing_and_is_dropped_in_the_end(
    cluster, token, gadgets
):
    with (
        serving(cluster.kubeconfig, stall_seconds=600) as patient,
        serving(cluster.kubeconfig, stall_seconds=1) as strict,
        Stream(patient, token, **gadgets.query) as stalled,
        Stream(strict, token, **gadgets.query) as dropped,
    ):
        cursor = dropped.until()[-1]["cursor"]
        assert gadgets.upstream_watches() == 2
        names = gadgets.flood()
        # A server that buffered without bound would never notice the stall.
        eventually(lambda: gadgets.upstream_watches() <= 1)
        with Stream(patient, token, cursor=cursor, **gadgets.query) as resumed:
            assert [name_in(resumed.next()) for _ in names] == names
        stalled.until()
        assert [name_in(stalled.next()) for _ in names] == names


def test_beyond_the_limits_it_refuses_clearly_until_a_reader_goes(ns, cluster, token):
    here = {"namespace": ns.name}
    with (
        serving(cluster.kubeconfig, streams=2, watches=3) as url,
        Stream(url, token, kind="po,svc", **here),
    ):
        status, message = refusal(url, token, kind="po,svc", **here)
        assert status == 429 and "limit of 3 watched kinds" in message
        with Stream(url, token, kind="po", **here) as second:
            assert second.status == 200
            status, message = refusal(url, token, kind="po", **here)
            assert status == 429 and "limit of 2 streams" in message
        eventually(lambda: is_admitted(url, token, kind="po", **here))


def test_a_stream_outlives_its_upstream_watches(ns, cluster, token, monkeypatch):
    monkeypatch.setattr(kind_watch, "WATCH_SECONDS", 1)
    query = {"kind": "cm", "namespace": ns.name, "fieldSelector": "metadata.name=counter"}
    # The operator's token, because the audit log records only its requests.
    with serving(cluster.kubeconfig) as url, Stream(url, cluster.token(), **query) as stream:
        stream.until()
        sent = []

        def renewed_twice():
            sent.append(str(len(sent)))
            ns.config_map("counter", value=sent[-1])
            return sum(request.verb == "watch" for request in ns.requests()) >= 3

        eventually(renewed_twice)
        assert [stream.next()["object"]["data"]["value"] for _ in sent] == sent
