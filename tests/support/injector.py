"""A sidecar injector, as service meshes have one: a webhook that adds a container to new pods."""

from tests.support.webhook import Webhook, mutation


class Injector(Webhook):
    """`sidecars` maps a pod's label `app` to the fields of the container that it gets."""

    def __init__(self, ns, sidecars):
        super().__init__(ns)
        self._sidecars = sidecars
        # Webhooks run by name. Coming last, it is seen only by one that asks to be called again.
        self._name = f"zz-{ns.name}"

    def __exit__(self, *exception):
        self._ns.api.delete("mutatingwebhookconfigurations", self._name)
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        response = super()._answer(request)
        fields = self._sidecars.get(request["object"]["metadata"].get("labels", {}).get("app"))
        if request["kind"]["kind"] != "Pod" or fields is None:
            return response
        sidecar = {"name": "sidecar", "image": "example/proxy:1"} | fields
        return response | mutation({"op": "add", "path": "/spec/containers/-", "value": sidecar})

    def _configuration(self):
        configuration = super()._configuration()
        [webhook] = configuration["webhooks"]
        del webhook["matchConditions"]
        # The ConfigMap is the one with which a `Webhook` sees that it is registered.
        resources = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods", "configmaps"]}
        webhook["rules"] = [{"operations": ["CREATE"]} | resources]
        return configuration | {"metadata": {"name": self._name}}
