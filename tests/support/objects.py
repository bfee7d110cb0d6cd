"""Building and reading Kubernetes objects, as plain dicts."""


def template(*sources, image="example/app:1", **pod_spec):
    """A pod template whose container `app` has every key of `sources` in its environment.

    A source is a Secret's name, "configmap/NAME", or what `ns.secret` or `ns.config_map` returned.
    """
    container = {"name": "app", "image": image}
    if sources:
        container["envFrom"] = [_reference(source) for source in sources]
    return {"spec": {"containers": [container], **pod_spec}}


def _reference(source):
    if isinstance(source, dict):
        kind, name = source["kind"], source["metadata"]["name"]
    else:
        kind, _, name = source.rpartition("/")
    field = {"": "secretRef", "secret": "secretRef", "configmap": "configMapRef"}[kind.lower()]
    return {field: {"name": name}}


def condition(body, kind="Ready"):
    """That condition of a Foo, Deployment or pod, or None."""
    conditions = body.get("status", {}).get("conditions", [])
    return next((entry for entry in conditions if entry["type"] == kind), None)


def is_ready(body):
    return (condition(body) or {}).get("status") == "True"


def reason(foo):
    """The reason of a Foo's Ready condition, or None while its status is behind its spec."""
    if foo.get("status", {}).get("observedGeneration") != foo["metadata"]["generation"]:
        return None
    return (condition(foo) or {}).get("reason")


def uids(bodies):
    return {body["metadata"]["uid"] for body in bodies}
