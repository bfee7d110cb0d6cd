import pytest

from foo_operator.kube.discovery import Discovery
from foo_operator.kube.errors import WatchError
from foo_operator.kube.multiwatch import Query


def served(kind, *short_names):
    return {
        "resource": f"{kind.lower()}s",
        "responseKind": {"kind": kind},
        "scope": "Namespaced",
        "shortNames": list(short_names),
        "verbs": ["list", "watch"],
    }


def group(name, **versions):
    listed = [{"version": version, "resources": found} for version, found in versions.items()]
    return {"metadata": {"name": name}, "versions": listed}


DISCOVERY = Discovery(
    [
        group("", v1=[served("Event", "ev", "bar"), served("Secret")]),
        group("events.k8s.io", v1=[served("Event", "ev")]),
        group("example.com", v2=[served("Bar")], v1=[served("Bar"), served("Secret")]),
        group("stale.example.com", v1=None, v2=[{"resource": "only-subresources"}]),
    ]
)


@pytest.mark.parametrize(
    ("spelling", "path"),
    [
        ("EV", "/api/v1/events"),
        ("ev.events.k8s.io", "/apis/events.k8s.io/v1/events"),
        ("events.events", "/apis/events.k8s.io/v1/events"),
        ("bar", "/apis/example.com/v2/bars"),
        ("Bar.v1.example.com", "/apis/example.com/v1/bars"),
        ("secrets.example.com", "/apis/example.com/v1/secrets"),
    ],
)
def test_a_spelling_resolves_as_in_kubectl(spelling, path):
    (resource,) = Query((spelling,)).resources(DISCOVERY)
    assert resource.path() == path


@pytest.mark.parametrize(
    ("spelling", "hint"),
    [("bars.wrong.org", "nearest: bars.example.com"), ("zzz", "kubectl api-resources")],
)
def test_an_unknown_kind_gets_a_hint(spelling, hint):
    with pytest.raises(WatchError, match=hint):
        DISCOVERY.watchable(spelling)
