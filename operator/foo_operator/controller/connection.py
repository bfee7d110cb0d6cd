"""Learns from the operator's requests whether it can do its work."""

import asyncio
import re

import aiohttp

from foo_operator import metrics
from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError, KubeError, unreachable
from foo_operator.kube.resources import FOOS
from foo_operator.runtime.probe_state import ProbeState
from foo_operator.runtime.queue import LONGEST_BACKOFF_SECONDS

PING_SECONDS = 5
DENIAL_SECONDS = LONGEST_BACKOFF_SECONDS * 1.5
"""A denied request that is still needed comes again within this time."""

_RESOURCE_PATH = re.compile(r"/namespaces/[^/]+/[^/]+")


async def count_request(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    code = "<error>"
    try:
        response = await send(request)
        code = str(response.status)
        return response
    finally:
        metrics.REQUESTS.labels(code, request.method, request.url.host_port_subcomponent).inc()


def report_denials(probes: ProbeState) -> aiohttp.ClientMiddlewareType:
    async def middleware(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        response = await send(request)
        if found := _RESOURCE_PATH.search(request.url.path):
            topic = (request.method, found[0])
            if response.status < 300 or response.status in (404, 409, 422):  # It got past RBAC.
                probes.clear(topic)
            elif (error := ApiError(response.status, await response.read())).lacks_permission:
                probes.report(topic, f"a permission is lacking: {error}", DENIAL_SECONDS)
        return response

    return middleware


async def ping(client: Client, probes: ProbeState) -> None:
    """An open watch cannot tell a quiet cluster from a cut cable."""
    while True:
        await asyncio.sleep(PING_SECONDS if not probes.unready() else 1)
        await _ask(client, probes, "ping", "/version")


async def wait_for_crd(client: Client, probes: ProbeState) -> None:
    """kopf never watches a resource that was missing when it started."""
    while not await _ask(client, probes, "crd", f"/apis/{FOOS.api_version}"):
        await asyncio.sleep(1)


async def _ask(client: Client, probes: ProbeState, topic: str, path: str) -> bool:
    try:
        async with asyncio.timeout(PING_SECONDS):
            reply = await client.request("GET", path)
        served = {resource["name"] for resource in reply.get("resources", ())}
        if topic == "crd" and FOOS.plural not in served:
            raise ApiError(404, b"")
    except TimeoutError as error:
        probes.report(topic, str(unreachable(client.server, error)))
    except ApiError as error:
        missing = f"the CRD {FOOS.plural}.{FOOS.group} is missing; run: kubectl apply -f crds/"
        refused = f"the API server {client.server} answers {error.code}: {error}"
        probes.report(topic, missing if error.code == 404 and topic == "crd" else refused)
    except KubeError as error:
        probes.report(topic, str(error))
    else:
        probes.clear(topic)
        return True
    return False
