"""Log formats."""

import logging
import time

from pythonjsonlogger.orjson import OrjsonFormatter

_CONTROL_CHARACTERS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


class _TextFormatter(logging.Formatter):
    converter = time.gmtime  # type: ignore[assignment]

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = super().formatMessage(record)
        # Messages quote users' text, which must not be able to forge a line.
        return line if line.isprintable() else line.translate(_CONTROL_CHARACTERS)


def configure(log_format: str) -> None:
    formatter: logging.Formatter
    if log_format == "json":
        renamed = {"levelname": "level", "name": "logger"}
        fields = "%(levelname)s %(name)s %(message)s"
        formatter = OrjsonFormatter(fields, rename_fields=renamed, timestamp="time")
    else:
        layout = "%(asctime)s.%(msecs)03dZ %(levelname)-7s %(message)s"
        formatter = _TextFormatter(layout, "%Y-%m-%dT%H:%M:%S")
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("foo_operator").setLevel(logging.INFO)
    # kopf logs every retry, and may quote whole objects. We report its failures ourselves.
    logging.getLogger("kopf").setLevel(logging.CRITICAL + 1)
