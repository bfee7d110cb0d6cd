"""Fixtures for operators that guard. Tests that use them can run side by side on one cluster.

    def test_a_labelled_deployment_is_guarded(ns, guarding): ...

    first = make_guarding_operator("--leader-elect", ...).start()
    second = make_guarding_operator("--leader-elect", ..., replica_of=first).start()
    second.take_calls()   # The API server calls one replica at a time.

Each operator is a `GuardingOperator` (hack/cluster/guarding_operator.py). Its `configuration` names
its own copy of the MutatingWebhookConfiguration, and its `secret_name` the certificate's Secret in
foo-system. While it is stopped, the API server's calls are refused at once, and so ignored.
"""

from contextlib import suppress

import pytest

from hack.cluster import ClusterError, GuardingOperator, webhooks
from hack.cluster.audit import OPERATOR_ACCOUNT, OPERATOR_NAMESPACE
from tests.support.waiting import eventually


@pytest.fixture
def make_webhook_configuration(cluster):
    """`make_webhook_configuration(ns, other)` gives the name of a copy that is still parked."""
    names = []

    def make(*namespaces):
        names.append(name := webhooks.copy(cluster.api, [each.name for each in namespaces]))
        eventually(lambda: _operator_may_patch(cluster.api, name))
        return name

    yield make
    for name in names:
        with suppress(ClusterError):  # A destructive test may have left no API server.
            webhooks.remove(cluster.api, name)


@pytest.fixture
def make_guarding_operator(make_webhook_configuration, make_operator, ns):
    made = []

    def make(*flags, namespaces=(ns,), replica_of=None, **options):
        if replica_of:
            options = {"configuration": replica_of.configuration, "called": False} | options
        elif "configuration" not in options:
            options["configuration"] = make_webhook_configuration(*namespaces)
        made.append(
            make_operator(*flags, namespaces=namespaces, process=GuardingOperator, **options)
        )
        return made[-1]

    yield make
    for operator in made:  # Before its configuration and its right to read that go.
        operator.kill()


@pytest.fixture
def guarding(make_guarding_operator):
    return make_guarding_operator().start()


def _operator_may_patch(api, name):
    target = {"group": "admissionregistration.k8s.io", "resource": "mutatingwebhookconfigurations"}
    review = {
        "user": f"system:serviceaccount:{OPERATOR_NAMESPACE}:{OPERATOR_ACCOUNT}",
        "resourceAttributes": target | {"name": name, "verb": "patch"},
    }
    reply = api.request("POST", api.path("subjectaccessreviews"), {"spec": review})
    return reply["status"]["allowed"]
