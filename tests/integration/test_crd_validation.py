"""The CRD takes every documented field, and refuses what it can with the name of the field."""

import pytest
import yaml

from hack.cluster import REPOSITORY, ApiError
from tests.support import template
from tests.support.workloads import INGRESS, SERVICE, bare_foo

VERSIONS = ("samplecontroller.k8s.io/v1alpha1", "samplecontroller.k8s.io/v1alpha")
FULL_SPEC = {
    "deploymentName": "shop.v2",
    "replicas": 0,
    "template": template("db") | {"metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}}},
    "service": SERVICE | {"metadata": {"labels": {"a": "b"}}},
    "ingress": INGRESS | {"metadata": {"annotations": {"c": "d"}}},
    "sources": [
        {"kind": "ConfigMap", "name": "db", "policy": "Live"},
        {"kind": "Secret", "name": "db", "policy": "Snapshot"},
    ],
    "rollout": {
        "strategy": {
            "type": "RollingUpdate",
            "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "25%"},
        },
        "minReadySeconds": 5,
        "progressDeadlineSeconds": 600,
        "soakSeconds": 60,
        "onFailure": "Halt",
        "ordering": "Independent",
        "wave": -1,
        "revisionHistoryLimit": 0,
    },
    "suspend": False,
}


def rolling(**limits):
    return {"rollout": {"strategy": {"rollingUpdate": limits}}}


def dry_run(cluster, foo):
    foo["metadata"]["namespace"] = "default"
    return cluster.api.create(foo, dryRun="All", fieldValidation="Strict")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("spec", [FULL_SPEC, {}, rolling(maxSurge=0, maxUnavailable="100%")])
def test_a_valid_spec_is_stored_whole(cluster, version, spec):
    assert dry_run(cluster, bare_foo("x" * 63, spec, version))["spec"] == spec


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"replicas": -1}, "spec.replicas"),
        ({"replicas": 2**31}, "spec.replicas"),
        ({"replicas": "3"}, "spec.replicas"),
        ({"replica": 3}, "spec.replica"),
        ({"deploymentName": "Shop_1"}, "spec.deploymentName"),
        ({"deploymentName": "x" * 254}, "spec.deploymentName"),
        ({"template": {"containers": []}}, "spec.template"),
        ({"template": template() | {"metadata": {"labels": {"a": 1}}}}, "metadata.labels.a"),
        ({"service": {}}, "spec.service.spec"),
        ({"service": {"spec": {"selector": {"a": "b"}}}}, "spec.service.spec.selector"),
        ({"ingress": {}}, "spec.ingress.spec"),
        ({"sources": [{"kind": "Pod", "name": "a"}]}, "spec.sources[0].kind"),
        ({"sources": [{"kind": "Secret"}]}, "spec.sources[0].name"),
        ({"sources": [{"kind": "Secret", "name": "a", "policy": "live"}]}, "sources[0].policy"),
        ({"sources": [{"kind": "Secret", "name": "a"}] * 2}, "spec.sources[1]"),
        ({"rollout": {"soakSeconds": -1}}, "spec.rollout.soakSeconds"),
        ({"rollout": {"revisionHistoryLimit": -1}}, "spec.rollout.revisionHistoryLimit"),
        ({"rollout": {"onFailure": "Ignore"}}, "spec.rollout.onFailure"),
        ({"rollout": {"ordering": "Random"}}, "spec.rollout.ordering"),
        ({"rollout": {"progressDeadlineSeconds": 5}}, "progressDeadlineSeconds"),
        ({"rollout": {"minReadySeconds": 600}}, "minReadySeconds"),
        ({"rollout": {"strategy": {"type": "Recreate", "rollingUpdate": {}}}}, "rollingUpdate"),
        (rolling(maxSurge=0), "maxSurge"),
        (rolling(maxSurge="0%", maxUnavailable="0%"), "maxSurge"),
        (rolling(maxSurge="many"), "maxSurge"),
        (rolling(maxUnavailable="101%"), "maxUnavailable"),
        (rolling(maxUnavailable=-1), "maxUnavailable"),
    ],
)
def test_an_invalid_spec_is_refused_with_the_name_of_the_field(cluster, spec, field):
    for version in VERSIONS:
        with pytest.raises(ApiError) as refusal:
            dry_run(cluster, bare_foo("shop", spec, version))
        assert field in refusal.value.message


def test_a_template_pasted_from_a_deployment_is_accepted(cluster):
    pasted = template() | {"metadata": {"creationTimestamp": None, "name": "shop"}}
    stored = dry_run(cluster, bare_foo("shop", {"template": pasted}))
    assert stored["spec"]["template"]["spec"] == pasted["spec"]


def test_a_name_that_no_label_can_hold_is_refused(cluster):
    with pytest.raises(ApiError, match=r"metadata\.name.*63"):
        dry_run(cluster, bare_foo("x" * 64, {}))


@pytest.mark.parametrize("kind", ["foo", "configguard"])
def test_kubectl_explains_every_field(cluster, kind):
    def undescribed(schema, path):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            if not field.get("description"):
                yield f"{path}.{name}"
            yield from undescribed(field, f"{path}.{name}")

    crd = yaml.safe_load((REPOSITORY / f"crds/{kind}s.yaml").read_text())
    for version in crd["spec"]["versions"]:
        parts = version["schema"]["openAPIV3Schema"]["properties"]
        assert [field for p in ("spec", "status") for field in undescribed(parts[p], p)] == []
    explained = cluster.kubectl("explain", f"{kind}.spec.rollout").stdout
    assert "soakSeconds" in explained and "Rollback" in explained
