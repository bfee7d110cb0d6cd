"""Labels and annotations, and the keys of objects. Users' clusters hold the first two, so none
may ever be renamed."""

from typing import NamedTuple

GROUP = "samplecontroller.k8s.io"
API_VERSION = f"{GROUP}/v1alpha1"
FIELD_MANAGER = "foo-operator"
FOO = "Foo"

FOO_LABEL = f"{GROUP}/foo"

# Set by users, on a Foo.
PROMOTE = f"{GROUP}/promote"
PIN = f"{GROUP}/pinned-revision"

# Set by the operator.
APPLIED_DIGEST = f"{GROUP}/applied-digest"  # owned object: what was last applied
ROLLOUT_STATE = f"{GROUP}/rollout-state"  # Deployment: the engine's state
ADOPTED_TEMPLATE = f"{GROUP}/adopted-template"  # Deployment: its pods were kept as found
POD_STAMP = f"{GROUP}/pod-stamp"  # pod: which template, revision and retry it belongs to
REVISION = f"{GROUP}/revision"  # pod: the one it runs; snapshot: the one it was made for
SOURCE = f"{GROUP}/source"  # snapshot: what it is a copy of


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class WorkloadKey(NamedTuple):
    """What the queue holds, and a reconcile is handed."""

    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"

    @property
    def title(self) -> str:
        """As a message within its namespace names it."""
        return f"{self.kind} {self.name}"

    def command(self, verb: str) -> str:
        return f"kubectl foo {verb} {self.name} -n {self.namespace}"


def parse_revision(text: str) -> int:
    """0 unless the text is a number."""
    return int(text) if text.isdecimal() and len(text) < 19 else 0
