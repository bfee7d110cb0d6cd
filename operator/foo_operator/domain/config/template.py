"""Tells what kind of edit a pod template has had, without keeping the earlier template.

The state holds three digests, each blind to more than the one before:

    exact     the template as written. The stamp on the pods is made from it.
    rendered  less the names of the sources that get snapshots, which pods never see. If only those
              change, as under Kustomize's generators, no pod needs to restart for it.
    shape     less the pods' labels and annotations and the names of all sources. An edit that
              keeps the shape is *cosmetic*, and any other is *real*.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from foo_operator.domain.config.references import Use, redirect
from foo_operator.domain.encoding import Json, digest, unpack


class Fingerprint(NamedTuple):
    exact: str = ""
    rendered: str = ""
    shape: str = ""


def exact_digest(template: str, copied: Sequence[Use]) -> str:
    return digest(template, [tuple(use.source) for use in copied])


@lru_cache(maxsize=256)
def fingerprint_of(template: str, uses: tuple[Use, ...], copied: tuple[Use, ...]) -> Fingerprint:
    """`template` is packed. `copied` are those of its `uses` that get snapshots."""
    parsed = unpack(template)
    pod_spec, places = parsed.get("spec", {}), sorted(use.place for use in copied)
    redirect(pod_spec, {use.source: f"<{use.place}>" for use in copied})
    rendered = digest(parsed, places)
    redirect(pod_spec, {use.source: f"<{use.place}>" for use in uses})
    _drop_reloaders_variables(pod_spec)
    return Fingerprint(exact_digest(template, copied), rendered, digest(pod_spec, places))


def _drop_reloaders_variables(pod_spec: Json) -> None:
    """Reloader restarts pods by setting one. As a real edit, that would skip the staging."""
    containers = pod_spec.get("containers")
    for container in containers if isinstance(containers, list) else ():
        variables = container.get("env") if isinstance(container, dict) else None
        if isinstance(variables, list):
            container["env"] = [each for each in variables if not _is_reloaders(each)]
            if not container["env"]:
                del container["env"]


def _is_reloaders(variable: object) -> bool:
    return isinstance(variable, dict) and str(variable.get("name")).startswith("STAKATER_")
