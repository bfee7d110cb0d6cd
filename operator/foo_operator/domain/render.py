"""The objects that a Foo asks for.

What goes into a pod template is frozen: a change to it would restart every application on upgrade.
"""

from foo_operator.domain import names
from foo_operator.domain.encoding import Json, digest, unpack
from foo_operator.domain.foo import Foo
from foo_operator.domain.objects import DEPLOYMENT, INGRESS, SERVICE, Deployment
from foo_operator.domain.record import Record
from foo_operator.domain.situation import Situation
from foo_operator.domain.snapshots import snapshot_name
from foo_operator.domain.sources import SECRET, Source, redirect

_API_VERSIONS = {DEPLOYMENT: "apps/v1", INGRESS: "networking.k8s.io/v1"}


def deployment(at: Situation, record: Record | None, *, as_adopted: bool) -> Json:
    """Without the replica count and the record, which change too often to be in the digest.

    `as_adopted` leaves our pod label and stamp as found, since a change would restart the pods.
    """
    foo, rollout = at.foo, at.foo.spec.rollout
    own_label = {names.FOO_LABEL: foo.name}
    template: Json = (
        unpack(foo.spec.template)
        if foo.spec.template
        else {"spec": {"containers": [{"name": "nginx", "image": at.image}]}}
    )
    pod_spec = template.setdefault("spec", {})
    # The API server fills either of these from the other, so one alone could never be removed.
    if account := pod_spec.get("serviceAccountName") or pod_spec.get("serviceAccount"):
        pod_spec["serviceAccountName"] = pod_spec["serviceAccount"] = account

    pod = template.setdefault("metadata", {})
    stamp: str | None = (record or Record(template=at.template)).pod_stamp
    if as_adopted and at.deployment:
        stamp = at.deployment.pod_stamp
    pod["labels"] = pod.get("labels", {}) | (own_label if stamp else {})
    pod["labels"] |= unpack(at.deployment.selector_labels) if at.deployment else {}
    if stamp:
        pod["annotations"] = pod.get("annotations", {}) | {names.POD_STAMP: stamp}
    if record:
        pod["annotations"][names.REVISION] = str(record.current)
        sources = at.revisions.present
        redirect(pod_spec, {s: snapshot_name(foo.name, s.name, record.current) for s in sources})

    spec = {
        "selector": unpack(at.deployment.selector) if at.deployment else {"matchLabels": own_label},
        "template": template,
        "strategy": unpack(rollout.strategy),
        "minReadySeconds": rollout.min_ready_seconds,
        "progressDeadlineSeconds": rollout.progress_deadline_seconds,
    }
    metadata = {"annotations": {names.ADOPTED_TEMPLATE: at.template}} if as_adopted else {}
    return _applied(foo, DEPLOYMENT, foo.spec.deployment_name, metadata, spec)


def service(foo: Foo, packed: str, serving: Deployment) -> Json:
    given = unpack(packed)
    spec = given.get("spec", {}) | {"selector": unpack(serving.selector_labels)}
    return _applied(foo, SERVICE, foo.name, given.get("metadata", {}), spec)


def ingress(foo: Foo, packed: str) -> Json:
    given = unpack(packed)
    return _applied(foo, INGRESS, foo.name, given.get("metadata", {}), given.get("spec", {}))


def snapshot(at: Situation, source: Source, revision: int) -> Json:
    name = snapshot_name(at.foo.name, source.name, revision)
    annotations = {names.SOURCE: source.name, names.REVISION: str(revision)}
    body = _owned(at.foo, source.kind, name, {"annotations": annotations})
    body["metadata"]["ownerReferences"] = [owner_reference(at.foo)]
    body["immutable"] = True
    if source.kind == SECRET:
        body["type"] = "Opaque"
    config, visible = at.revisions.sources.get(source), at.revisions.present[source]
    for section, values in ((config and config.values) or {}).items():
        body[section] = {key: value for key, value in values.items() if key in visible}
    return body


def owner_reference(foo: Foo) -> Json:
    return {
        "apiVersion": names.API_VERSION,
        "kind": "Foo",
        "name": foo.name,
        "uid": foo.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }


def _applied(foo: Foo, kind: str, name: str, metadata: Json, spec: Json) -> Json:
    body = _owned(foo, kind, name, metadata) | {"spec": spec}
    annotations = metadata.get("annotations", {}) | {names.APPLIED_DIGEST: digest(body)}
    body["metadata"] |= {"annotations": annotations, "ownerReferences": [owner_reference(foo)]}
    return body


def _owned(foo: Foo, kind: str, name: str, metadata: Json) -> Json:
    labels = metadata.get("labels", {}) | {names.FOO_LABEL: foo.name}
    return {
        "apiVersion": _API_VERSIONS.get(kind, "v1"),
        "kind": kind,
        "metadata": metadata | {"namespace": foo.namespace, "name": name, "labels": labels},
    }
