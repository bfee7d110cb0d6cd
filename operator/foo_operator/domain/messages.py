"""What the status says. Messages hold no clock or counter, since each change is a write."""

from collections.abc import Iterable

from foo_operator.domain import names
from foo_operator.domain.encoding import format_time
from foo_operator.domain.foo import Foo
from foo_operator.domain.objects import Object
from foo_operator.domain.reasons import Finding, Reason
from foo_operator.domain.record import Entry, Record
from foo_operator.domain.revisions import MORE_KEYS, Changes, parse_keys

_MOST_NAMED = 5
_LONGEST_QUOTE = 1500


def describe(changed: Changes) -> str:
    parts = []
    for source, keys in changed.items():
        named = sorted(keys - {MORE_KEYS})
        parts.append(f"{source} ({'key' if len(named) == 1 else 'keys'} {_listing(named)})")
    return _listing(parts) or "the sources"


def config_missing(missing: tuple[str, ...]) -> Finding:
    return Finding(
        Reason.CONFIG_MISSING,
        f"Not found: {_listing(missing)}. Create it, or mark the reference optional. "
        "Until then running pods stay, and edits of the template wait.",
    )


def pin_missing(foo: Foo, usable: list[int]) -> Finding:
    return Finding(
        Reason.CONFIG_MISSING,
        f"The pinned revision {(foo.pin or '')[:40]!r} is not kept, or lacks a source that the "
        f"template needs. Usable revisions: {', '.join(map(str, usable)) or 'none'}. "
        f"Pin one of those, or clear the pin: {_command('promote', foo)}",
    )


def pinned(foo: Foo, changed: Changes) -> Finding:
    return Finding(
        Reason.PINNED,
        f"Revision {foo.pin} is pinned, so the change to {describe(changed)} is not applied. "
        f"Remove the annotation {names.PIN}, or run: {_command('promote', foo)}",
    )


def suspended(foo: Foo) -> Finding:
    return Finding(
        Reason.SUSPENDED,
        f"A change is not applied while spec.suspend is true. Run: {_command('resume', foo)}",
    )


def rolled_back(foo: Foo, entry: Entry, record: Record) -> Finding:
    return Finding(
        Reason.CONFIG_ROLLED_BACK,
        f"The change to {describe(parse_keys(entry.changed_keys))} failed as revision "
        f"{entry.revision} and was taken back: {entry.failure}. Revision {record.current} runs. "
        f"Correct the source, or try again: {_command('promote', foo)}",
    )


def rollout_failed(foo: Foo, cause: str, entry: Entry | None = None) -> Finding:
    if entry and entry.changed_keys:
        return Finding(
            Reason.ROLLOUT_FAILED,
            f"The change to {describe(parse_keys(entry.changed_keys))} failed as revision "
            f"{entry.revision} and was not taken back: {cause}. Correct the source or the "
            f"template, or go back: {_command('rollback', foo)}",
        )
    return Finding(
        Reason.ROLLOUT_FAILED,
        f"The pods do not come up: {cause}. Nothing was taken back, and Kubernetes keeps trying. "
        f"Look at them: kubectl describe pods -n {foo.namespace} -l {names.FOO_LABEL}={foo.name}",
    )


def held_back(foo: Foo, culprit: str, changed: Changes) -> Finding:
    return Finding(
        Reason.HELD_BACK,
        f"The change to {describe(changed)} failed on Foo {culprit}, so it is not tried here. "
        f"Correct the source, or try it anyway: {_command('promote', foo)}",
    )


def waiting(foo: Foo, changed: Changes, awaited: str) -> Finding:
    return Finding(
        Reason.WAITING,
        f"The change to {describe(changed)} waits for {awaited}. "
        f"To go now: {_command('promote', foo)}",
    )


def throttled(foo: Foo, changed: Changes, count: int, until: float) -> Finding:
    return Finding(
        Reason.THROTTLED,
        f"After {count} config rollouts in 10 minutes (flapLimit), the change to "
        f"{describe(changed)} waits until {format_time(until)}. "
        f"To go now: {_command('promote', foo)}",
    )


def settling(changed: Changes) -> Finding:
    return Finding(
        Reason.PROGRESSING, f"The change to {describe(changed)} starts once the sources are quiet."
    )


def name_taken(foo: Foo, other: Object) -> Finding:
    if other.controller:
        owner, remedy = f"is controlled by {other.controller}", "Use another name, or delete it."
        if other.controller == f"Foo/{foo.name}":
            owner = "belongs to an earlier Foo of this name"
    else:
        owner = "does not belong to this Foo"
        remedy = (
            "Use another name, delete it, or let the Foo adopt it: "
            f"kubectl label --overwrite -n {other.namespace} {other.kind.lower()} {other.name} "
            f"{names.FOO_LABEL}={foo.name}"
        )
    return Finding(
        Reason.RESOURCE_EXISTS, f"{other.kind} {other.name} already exists and {owner}. {remedy}"
    )


def refused(kind: str, name: str, cause: str) -> Finding:
    return Finding(
        Reason.INVALID_SPEC,
        f"The API server refused {kind} {name}: {_quote(cause)}. What runs is untouched. "
        "Correct the Foo, or lift the policy or quota that forbids it.",
    )


def retrying(kind: str, name: str, cause: str) -> Finding:
    return Finding(Reason.PROGRESSING, f"Retrying to write {kind} {name}: {_quote(cause)}.")


def _quote(text: str) -> str:
    # The cause stands at the start or the end; the middle of a long one is a dump of the object.
    half = _LONGEST_QUOTE // 2
    text = text.rstrip(". \n")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} ... {text[-half:]}"


def _command(verb: str, foo: Foo) -> str:
    return f"kubectl foo {verb} {foo.name} -n {foo.namespace}"


def _listing(items: Iterable[str]) -> str:
    items = list(items)
    return ", ".join(items[:_MOST_NAMED]) + (" and more" if len(items) > _MOST_NAMED else "")
