"""An admission webhook on loopback that sees the operator's writes in one namespace.

It can hold a write inside the API server, which makes a race happen on demand:

    with Webhook(ns) as webhook, webhook.holding("CREATE", "Deployment") as arrived:
        ns.foo("shop")
        arrived()
        ...  # The write goes on when the block ends.

`webhook.review` may be set to a function from the admission request to fields of the response.
"""

import base64
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hack.cluster.audit import OPERATOR_ACCOUNT, OPERATOR_NAMESPACE
from tests.support.waiting import eventually

_OPERATOR = f"system:serviceaccount:{OPERATOR_NAMESPACE}:{OPERATOR_ACCOUNT}"
_PROBE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "webhook-probe"}}


def refusal(message):
    return {"allowed": False, "status": {"code": 400, "message": message}}


def mutation(*json_patch):
    encoded = base64.b64encode(json.dumps(json_patch).encode()).decode()
    return {"patchType": "JSONPatch", "patch": encoded}


class Webhook:
    def __init__(self, ns):
        self.review = lambda request: None
        self._ns = ns
        self._called = False

    def __enter__(self):
        cluster = self._ns.cluster
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.serving_certificate, cluster.serving_key)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._server.answer = self._answer
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        cluster.api.create(self._configuration())
        eventually(lambda: self._ns.create(_PROBE, dryRun="All") and self._called)
        return self

    def __exit__(self, *exception):
        self._ns.api.delete("mutatingwebhookconfigurations", self._ns.name)
        self._server.shutdown()
        self._server.server_close()

    @contextmanager
    def holding(self, operation, kind, name=None):
        """Holds such writes until the block ends. Gives a function that waits for the first."""
        arrived, released = threading.Event(), threading.Event()

        def hold(request):
            matches = (request["operation"], request["kind"]["kind"]) == (operation, kind)
            if matches and name in (None, request["name"]) and not request["dryRun"]:
                arrived.set()
                released.wait()

        self.review = hold
        try:
            yield lambda: eventually(arrived.is_set, f"the operator sends {operation} {kind}")
        finally:
            released.set()

    def _answer(self, request):
        self._called = True
        response = self.review(request) if request["userInfo"]["username"] == _OPERATOR else None
        return {"uid": request["uid"], "allowed": True} | (response or {})

    def _configuration(self):
        wanted = f"request.userInfo.username == '{_OPERATOR}' || request.dryRun"
        webhook = {
            "name": "webhook.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",  # It stays registered for a moment after its server ends.
            "timeoutSeconds": 30,
            "clientConfig": {
                "url": f"https://127.0.0.1:{self._server.server_port}",
                "caBundle": base64.b64encode(self._ns.cluster.authority.read_bytes()).decode(),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self._ns.name}},
            "matchConditions": [{"name": "operator-or-probe", "expression": wanted}],
            "rules": [
                {
                    "operations": ["CREATE", "UPDATE", "DELETE"],
                    "apiGroups": ["", "apps", "networking.k8s.io"],
                    "apiVersions": ["v1"],
                    "resources": ["deployments", "services", "ingresses", "secrets", "configmaps"],
                }
            ],
        }
        return {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": self._ns.name},
            "webhooks": [webhook],
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = self.server.answer(review.pop("request"))
        body = json.dumps(review | {"response": response}).encode()
        with suppress(OSError):  # The caller of a held write may be gone.
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
