"""Labels and annotations. Stored in users' clusters, so none may ever be renamed."""

from typing import NamedTuple

GROUP = "samplecontroller.k8s.io"
API_VERSION = f"{GROUP}/v1alpha1"
FIELD_MANAGER = "foo-operator"

FOO_LABEL = f"{GROUP}/foo"

# Set by users, on a Foo.
PROMOTE = f"{GROUP}/promote"
PIN = f"{GROUP}/pinned-revision"

# Set by the operator.
APPLIED_DIGEST = f"{GROUP}/applied-digest"  # owned object: what was last applied
ROLLOUT_STATE = f"{GROUP}/rollout-state"  # Deployment: the record
ADOPTED_TEMPLATE = f"{GROUP}/adopted-template"  # Deployment: its pods were kept as found
POD_STAMP = f"{GROUP}/pod-stamp"  # pod: which template, revision and retry it belongs to
REVISION = f"{GROUP}/revision"  # pod and snapshot
SOURCE = f"{GROUP}/source"  # snapshot: what it is a copy of


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"
