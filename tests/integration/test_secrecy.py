"""A Secret's values, and all that is computed from them, stay inside the snapshots."""

import base64
import hashlib
import json
import re

from tests.support import eventually
from tests.support.webhook import Webhook, refusal

KINDS = ("foos", "deployments", "replicasets", "pods", "events", "configmaps")
TIMES = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d{10}(\.\d+)?\b")


def put_as_kubectl_does(ns, value):
    ns.secret("db", PASSWORD=value)
    last_applied = {"kubectl.kubernetes.io/last-applied-configuration": value}
    ns.patch("secret", "db", {"metadata": {"annotations": last_applied}})


def forms(value):
    for raw in (value.encode(), base64.b64encode(value.encode())):
        yield raw.decode()
        for algorithm in ("md5", "sha1", "sha256"):
            yield hashlib.new(algorithm, raw).hexdigest()[:10]


def test_no_value_shows_anywhere_through_a_rollout_a_rollback_and_a_refusal(ns, make_operator):
    values = ["first-Zq81hunter", "crash-Zq82hunter", "refused-Zq83hunter", "setting-Zq84hunter"]
    operator = make_operator("--log-format", "json")
    ns.settings(logLevel="debug", flapLimit=values[3], misplaced=values[3])
    operator.start()
    put_as_kubectl_does(ns, values[0])
    ns.foo("shop", "db")
    ns.wait_for_good("shop")
    put_as_kubectl_does(ns, values[1])
    ns.wait_for("shop", "ConfigRolledBack")

    def quote_secrets(request):
        if request["kind"]["kind"] == "Secret" and request["operation"] == "CREATE":
            encoded = request["object"]["data"]["PASSWORD"]
            return refusal(f"too weak: {encoded}, that is {base64.b64decode(encoded).decode()}")
        return None

    with Webhook(ns) as webhook:
        webhook.review = quote_secrets
        put_as_kubectl_does(ns, values[2])
        ns.wait_for("shop", "InvalidSpec", message="too weak")
        eventually(lambda: "InvalidSpec" in {event["reason"] for event in ns.events("shop")})
    ns.wait_for_values("shop", PASSWORD=values[2])

    places = {kind: json.dumps(ns.list(kind)) for kind in KINDS} | {
        "snapshots' metadata": json.dumps([each["metadata"] for each in ns.snapshots("shop")]),
        "log": operator.log(),
        "metrics": operator.metrics_text(),
        "probes": operator.readyz().body,
        "URLs": repr(operator.requests()),
    }
    assert '"DEBUG"' in places["log"]
    secrets = [form for value in values for form in forms(value)]
    assert [(place, s) for place, text in places.items() for s in secrets if s in text] == []


def test_what_the_operator_writes_is_the_same_whatever_the_values_are(ns, operator):
    """So it holds no hash of them, of any kind."""

    def life_with(first, second):
        ns.secret("db", PASSWORD=first)
        ns.foo("shop", "db")
        ns.wait_for_good("shop", 1)
        ns.secret("db", PASSWORD=second)
        ns.wait_for_good("shop", 2)
        status, deployment = ns.wait_for("shop")["status"], ns.deployment("shop")
        written = [status, deployment["spec"]] + [
            [body["metadata"][field] for field in ("name", "labels", "annotations")]
            for body in (deployment, *ns.snapshots("shop"))
        ]
        ns.delete("foo", "shop")
        eventually(lambda: ns.snapshots("shop") + ns.list("deployments") + ns.pods(), equals=[])
        # How often the bookkeeping was written depends on timing.
        return re.sub(r'(sequence\\?": ?)\d+', r"\1", TIMES.sub("TIME", json.dumps(written)))

    assert life_with("one", "two") == life_with("three", "a much longer fourth")
