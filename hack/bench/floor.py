"""The least that any controller must do: keep two watches, and make two writes for each Foo."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import aiohttp
import orjson
import uvloop

from hack.bench.deployment import deployment_for

FOOS = "/apis/samplecontroller.k8s.io/v1alpha1"
APPS = "/apis/apps/v1"
WORKERS = 16

Object = dict[str, Any]
Renderer = Callable[[Object], tuple[Object, Object]]
"""From a Foo to its Deployment and its status."""


def least_objects(foo: Object) -> tuple[Object, Object]:
    status = {"observedGeneration": foo["metadata"]["generation"], "availableReplicas": 0}
    return deployment_for(foo), status


async def follow(session: aiohttp.ClientSession, path: str) -> AsyncIterator[Object]:
    async with session.get(path) as response:
        listed = orjson.loads(await response.read())
    for item in listed["items"]:
        yield item
    query = {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
    async with session.get(path, params=query) as response:
        async for line in response.content:
            yield orjson.loads(line)["object"]


async def work(
    session: aiohttp.ClientSession, queue: asyncio.Queue[Object], objects_for: Renderer
) -> None:
    while True:
        foo = await queue.get()
        metadata, (deployment, status) = foo["metadata"], objects_for(foo)
        scope = f"namespaces/{metadata['namespace']}"
        for path, content_type, body in (
            (
                f"{APPS}/{scope}/deployments/{deployment['metadata']['name']}?fieldManager=floor",
                "application/apply-patch+yaml",
                deployment,
            ),
            (
                f"{FOOS}/{scope}/foos/{metadata['name']}/status",
                "application/merge-patch+json",
                {"status": status},
            ),
        ):
            headers = {"Content-Type": content_type}
            async with session.patch(path, data=orjson.dumps(body), headers=headers) as response:
                await response.read()


async def ignore(objects: AsyncIterator[Object]) -> None:
    async for _ in objects:
        pass


async def main(objects_for: Renderer) -> None:
    config = orjson.loads(Path(os.environ["KUBECONFIG"]).read_bytes())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
    queue: asyncio.Queue[Object] = asyncio.Queue()
    async with (
        aiohttp.ClientSession(
            cluster["server"],
            connector=aiohttp.TCPConnector(ssl=tls),
            headers={"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"},
            timeout=aiohttp.ClientTimeout(),
            raise_for_status=True,
        ) as session,
        asyncio.TaskGroup() as tasks,
    ):
        tasks.create_task(ignore(follow(session, f"{APPS}/deployments")))
        for _ in range(WORKERS):
            tasks.create_task(work(session, queue, objects_for))
        async for foo in follow(session, f"{FOOS}/foos"):
            if foo["status"]["observedGeneration"] != foo["metadata"]["generation"]:
                queue.put_nowait(foo)


if __name__ == "__main__":
    uvloop.run(main(least_objects))
