"""Replicas that compete for a Lease of the test's own."""

from datetime import datetime

from tests.support.waiting import eventually

LEASE_NAMESPACE = "foo-system"


class Contest:
    def __init__(self, ns, make_operator):
        self._ns = ns
        self._make_operator = make_operator

    def replica(self, **options):
        flags = ("--leader-elect", "--leader-election-id", self._ns.name)
        return self._make_operator(*flags, **options).start()

    def leader_and_standby(self, **options_of_leader):
        leader = self.replica(**options_of_leader)
        eventually(lambda: leads(leader))
        standby = self.replica()
        eventually(lambda: lease_requests(standby, "get"))
        return leader, standby

    def lease(self):
        return self._ns.api.get("lease", self._ns.name, LEASE_NAMESPACE)["spec"]

    def write_lease(self, **spec):
        metadata = {"name": self._ns.name, "namespace": LEASE_NAMESPACE}
        lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}
        self._ns.api.apply(lease | {"spec": spec})

    def delete_lease(self):
        self._ns.api.delete("lease", self._ns.name, LEASE_NAMESPACE)

    def time_of(self, field):
        return datetime.fromisoformat(self.lease()[field])


def leads(operator):
    return operator.metric("leader_election_master_status") == 1


def lease_requests(operator, *verbs):
    return [r for r in operator.requests() if r.resource == "leases" and r.verb in verbs]


def claims(operator):
    """Its writes to the Lease that were granted."""
    return [r for r in lease_requests(operator, "create", "update") if r.code < 300]


def work(operator):
    """Its other writes, granted or not."""
    return [write for write in operator.writes() if write.resource != "leases"]
