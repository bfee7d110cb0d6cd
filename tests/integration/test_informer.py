"""The informer alone, on kinds that the operator does not name."""

import asyncio
from collections import namedtuple
from contextlib import asynccontextmanager

from foo_operator.kube.client import Client
from foo_operator.kube.credentials import Credentials
from foo_operator.kube.resources import CONFIG_MAPS, Resource
from foo_operator.kube.sessions import open_session
from foo_operator.runtime.cache import Store
from foo_operator.runtime.probe_state import ProbeState
from foo_operator.watch.informer import Informer
from foo_operator.watch.spec import Watch, WatchGroup
from tests.faults.proxy import Proxy, refusal
from tests.support import eventually

NAMESPACES = Resource("", "v1", "namespaces", "Namespace", namespaced=False)
Item = namedtuple("Item", "namespace name version")


def parse(body):
    metadata = body["metadata"]
    return Item(metadata["namespace"], metadata["name"], int(metadata["resourceVersion"]))


@asynccontextmanager
async def informing(kubeconfig, *groups):
    names = [watch.store or watch.resource.kind for group in groups for watch in group.watches]
    stores = {name: Store(parse, lambda *_: None) for name in names}
    credentials, probes = await Credentials.load(str(kubeconfig)), ProbeState()
    async with Client(credentials, "test") as client, asyncio.TaskGroup() as tasks:
        informer = Informer(
            groups,
            stores,
            probes,
            client,
            lambda middleware: open_session(credentials, "test", [middleware]),
            lambda: None,
        )
        running = tasks.create_task(informer.run())
        yield stores, probes
        running.cancel()


async def until(check, **options):
    """`eventually`, with the check made in the event loop that owns what it reads."""
    loop = asyncio.get_running_loop()

    async def checked():
        return check()

    def attempt():
        return asyncio.run_coroutine_threadsafe(checked(), loop).result()

    await asyncio.to_thread(eventually, attempt, **options)


def test_a_cluster_scoped_kind_is_watched_once_and_by_its_selector(ns, make_namespace):
    other = make_namespace()
    group = WatchGroup([Watch(NAMESPACES, label_selector=ns.name)], [ns.name, other.name])

    def label(namespace, value):
        ns.api.patch("namespaces", namespace.name, {"metadata": {"labels": {ns.name: value}}})

    async def run():
        async with informing(ns.cluster.kubeconfig, group) as (stores, probes):
            cached = stores["Namespace"].items
            await until(probes.unready, equals=[])
            assert list(cached) == [("", ns.name)]
            label(other, "yes")
            label(ns, None)
            await until(lambda: list(cached), equals=[("", other.name)])

    label(ns, "yes")
    asyncio.run(run())


def test_one_kind_fills_two_stores_by_two_selectors(ns):
    watches = [Watch(CONFIG_MAPS, "side=left"), Watch(CONFIG_MAPS, "side=right", store="right")]

    def put(name, side):
        metadata = {"name": name, "labels": {"side": side}}
        ns.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})

    async def run():
        groups = [WatchGroup([watch], [ns.name]) for watch in watches]
        async with informing(ns.cluster.kubeconfig, *groups) as (stores, probes):

            def cached():
                return {key: {name for _, name in store.items} for key, store in stores.items()}

            await until(probes.unready, equals=[])
            assert cached() == {"ConfigMap": {"a"}, "right": {"b"}}
            put("a", "right")
            await until(cached, equals={"ConfigMap": set(), "right": {"a", "b"}})

    put("a", "left")
    put("b", "right")
    asyncio.run(run())


def test_a_list_waits_for_the_kinds_that_it_is_listed_after(ns):
    ns.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "late"}})
    watches = [Watch(CONFIG_MAPS, listed_after=(NAMESPACES,)), Watch(NAMESPACES)]

    def lists(proxy):
        return [call.url.name for call in list(proxy.calls) if "limit" in call.url.query]

    async def refuse_namespaces(call, forward):
        return refusal(503) if call.url.name == "namespaces" else await forward()

    async def run(proxy):
        kubeconfig = ns.cluster.write_kubeconfig(ns.cluster.admin_token, server=proxy.url)
        async with informing(kubeconfig, WatchGroup(watches, [ns.name])) as (stores, probes):
            await until(lambda: len(lists(proxy)) >= 2)
            assert set(lists(proxy)) == {"namespaces"}
            proxy.fault = None
            await until(probes.unready, equals=[])
            assert (ns.name, "late") in stores["ConfigMap"].items

    with Proxy(ns.cluster) as proxy:
        proxy.fault = refuse_namespaces
        asyncio.run(run(proxy))
