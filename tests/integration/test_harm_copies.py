"""Marks are not ownership: a copy of a guarded template, or of its pod, is not the workload's."""

import uuid

import pytest

from tests.support import eventually
from tests.support.guards import (
    GUARD,
    GUARDED,
    LONG,
    Workload,
    deploy,
    guard_namespace,
    soak,
    sources_of,
    wait_for_end_of_job,
    wait_for_pod_of_job,
    wait_until_guarded,
)
from tests.support.kinds import manifest
from tests.support.workloads import controlled_by


def guarded_cron_job(ns):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    backup = deploy(ns, "backup", "db", kind="CronJob")
    wait_until_guarded(backup)
    return backup


def job_like(cron_job, name):
    """With the marks of its template, and no owner."""
    spec = cron_job.get()["spec"]["jobTemplate"]["spec"]
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}


def password_of_job(ns, name):
    pod = wait_for_pod_of_job(ns, name)
    assert wait_for_end_of_job(ns, name) == "Complete"
    return ns.seen_by(pod)["PASSWORD"]


def test_a_pod_gets_snapshots_if_its_job_is_unknown_but_not_if_it_has_no_job(ns, guarding):
    """Not slow, since no other test of `make test` is sure to make the operator `get` a Job."""
    backup = guarded_cron_job(ns)
    template = backup.template()

    def sources_of_pod(**metadata):
        metadata |= template["metadata"] | {"name": "copy"}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
        return set(sources_of(ns.create(pod, dryRun="All")))

    unknown = job_like(backup, "unknown")
    unknown["metadata"]["uid"] = str(uuid.uuid4())
    assert sources_of_pod(ownerReferences=controlled_by(unknown)) == backup.snapshots()
    assert sources_of_pod() == {"db"}


@pytest.mark.slow
def test_a_clone_of_a_guarded_deployment_reads_the_source(ns, guarding):
    ns.secret("db", PASSWORD="one")
    a = deploy(ns, "a", "db", guard=soak(1), labels={GUARD: "true"})
    wait_until_guarded(a)
    # As Flagger makes its primary: the same template, but for the label that selects the pods.
    template, canary = a.template(), ns.config_map("canary")
    template["metadata"]["labels"]["app"] = "a-primary"
    body = manifest("a-primary", template=template)
    body["metadata"]["ownerReferences"] = controlled_by(canary)
    ns.create(body)
    clone = Workload(ns, "a-primary")
    clone.wait_for_values(PASSWORD="one")

    ns.secret("db", PASSWORD="two")
    a.wait_for_values(PASSWORD="two")
    ns.kubectl("rollout", "restart", "deployment/a-primary")
    eventually(lambda: len(clone.starts()) > 1)
    assert clone.starts() == ["one", "two"]
    assert sources_of(clone.wait_for_values(PASSWORD="two")[0]) == ["db"]


@pytest.mark.slow
def test_a_job_copied_to_another_namespace_reads_the_source_there(
    ns, make_namespace, make_guarding_operator
):
    other = make_namespace()
    make_guarding_operator(namespaces=(ns, other)).start()
    backup = guarded_cron_job(ns)
    other.secret("db", PASSWORD="theirs")

    # The second is named as the CronJob's own are, so only its missing snapshot tells it apart.
    for name in ("copy", "backup-29000000"):
        other.create(job_like(backup, name))
        assert sources_of(wait_for_pod_of_job(other, name)) == ["db"]
        assert password_of_job(other, name) == "theirs"


@pytest.mark.slow
def test_a_job_made_from_a_cron_job_gets_snapshots_and_an_ownerless_copy_does_not(ns, guarding):
    backup = guarded_cron_job(ns)
    web = deploy(ns, "web", "db", guard=soak(LONG))
    wait_until_guarded(web)
    ns.secret("db", PASSWORD="two")
    backup.wait_for("Waiting", message="web")

    ns.kubectl("create", "job", "now", "--from=cronjob/backup")
    assert password_of_job(ns, "now") == "one"
    ns.create(job_like(backup, "copy"))
    assert password_of_job(ns, "copy") == "two"


@pytest.mark.slow
def test_a_debug_copy_of_a_pod_is_neither_evidence_nor_evicted(ns, guarding):
    guard_namespace(ns)
    ns.secret("db", PASSWORD="one")
    db = deploy(ns, "db", "db", kind="StatefulSet", guard=soak(LONG))
    wait_until_guarded(db)
    ns.secret("db", PASSWORD="two")
    db.wait_for_values(PASSWORD="two")

    keep = ("--keep-labels", "--keep-annotations", "--profile=general")  # The default drops labels.
    ns.kubectl("debug", "db-0", "--copy-to=debug", *keep, "--image=shell", "--env=SHELL=crash")
    assert GUARDED in ns.get("pod", "debug")["metadata"]["labels"]
    eventually(lambda: ns.get("pod", "debug")["status"]["containerStatuses"][0]["restartCount"] > 2)
    db.configure(soak(1))
    db.wait_for_good()
    assert (db.config()["lastGood"], db.config().get("rejected")) == (2, None)

    # The copy now fails on content that has been replaced, for which a pod of its own is evicted.
    ns.secret("db", PASSWORD="three")
    eventually(db.serving, equals=["three"])
    eventually(lambda: db.config()["lastGood"], equals=3)
    db.wait_for("Synced")
    assert ns.find("pod", "debug")
    assert not db.is_bypassed()
