"""Learns from the operator's requests whether it can do its work, and tells the probes.

Two aiohttp middlewares look at the requests that are sent anyway: one counts them, and one notices
when RBAC denies one. So permissions are never checked in advance, and one that is lacking shows
only once it is needed. The ping covers the times when there is nothing to send.
"""

import asyncio
import re

import aiohttp
from prometheus_client import Counter

from foo_operator.kube.client import Client
from foo_operator.kube.errors import ApiError, KubeError, unreachable
from foo_operator.kube.resources import Json, Resource
from foo_operator.runtime.probe_state import ProbeState
from foo_operator.runtime.queue import LONGEST_BACKOFF_SECONDS

PING_SECONDS = 5
DENIAL_SECONDS = LONGEST_BACKOFF_SECONDS * 1.5
"""A denied request that is still needed comes again within this time."""

_RESOURCE_PATH = re.compile(r"/namespaces/[^/]+/[^/]+")


def count_requests(counter: Counter) -> aiohttp.ClientMiddlewareType:
    """By code, method and host."""

    async def middleware(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        code = "<error>"
        try:
            response = await send(request)
            code = str(response.status)
            return response
        finally:
            counter.labels(code, request.method, request.url.host_port_subcomponent).inc()

    return middleware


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
        try:
            await _ask(client, "/version")
            probes.clear("ping")
        except KubeError as error:
            probes.report("ping", _explain(client, error))


async def wait_for_crd(client: Client, probes: ProbeState, resource: Resource) -> None:
    while cause := await _why_not_served(client, resource):
        probes.report(("crd", resource), cause)
        await asyncio.sleep(1)
    probes.clear(("crd", resource))


async def _why_not_served(client: Client, resource: Resource) -> str | None:
    try:
        reply = await _ask(client, f"/apis/{resource.api_version}")
        if any(served["name"] == resource.plural for served in reply.get("resources", ())):
            return None
    except KubeError as error:
        if not (isinstance(error, ApiError) and error.code == 404):
            return _explain(client, error)
    return f"the CRD {resource.qualified_name} is missing; run: kubectl apply -f crds/"


async def _ask(client: Client, path: str) -> Json:
    try:
        async with asyncio.timeout(PING_SECONDS):
            return await client.request("GET", path)
    except TimeoutError as error:
        raise unreachable(client.server, error) from None


def _explain(client: Client, error: KubeError) -> str:
    if isinstance(error, ApiError):
        return f"the API server {client.server} answers {error.code}: {error}"
    return str(error)
