"""Tells the log, the metrics and the Events what was just written."""

import logging

from foo_operator import metrics
from foo_operator.controller.events import Events
from foo_operator.domain.foo import Foo
from foo_operator.domain.reasons import Finding, Reason
from foo_operator.domain.record import Outcome, Record
from foo_operator.domain.situation import Situation

log = logging.getLogger(__name__)


def tell_reason(before: Foo, finding: Finding, events: Events) -> None:
    # A new Foo counts as Progressing already, which keeps its cost at two writes.
    if finding.reason is not (before.reason or Reason.PROGRESSING):
        level = logging.WARNING if finding.reason.stalls else logging.INFO
        log.log(level, "Foo %s is %s: %s", before.key, *finding)
        warning = finding.reason.stalls or finding.reason is Reason.CONFIG_MISSING
        events.emit(before, *finding, warning=warning)


def tell_rollout(at: Situation, committed: Record | None) -> None:
    before = at.record or Record()
    for entry in committed.history if committed else ():
        if entry.outcome is before.entry(entry.revision).outcome:
            continue
        log.info("Foo %s: revision %d is %s", at.foo.key, entry.revision, entry.outcome)
        if entry.outcome is not Outcome.PROGRESSING:
            metrics.ROLLOUTS[entry.outcome].inc()
            metrics.ROLLOUT_TIME.observe(max(at.now - before.started, 0))
