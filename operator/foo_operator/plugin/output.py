"""Writing for terminals and for programs. What others wrote always stays mere text."""

import json
import re
import sys
from datetime import UTC, datetime

import yaml

# Control characters, line separators, and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# kubectl reads these as booleans or numbers, though PyYAML does not and so would not quote them.
_NOT_TEXT_TO_KUBECTL = re.compile(r"[yYnN]|[-+]?\.?[0-9][-+0-9a-fA-FoOxX_.]*")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    """For people only, so that a pipe does not get it."""
    print(printable(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


def dump(document: object, output: str | None) -> None:
    text = json.dumps(document, indent=4) + "\n" if output == "json" else to_yaml(document)
    print(text, end="", flush=True)


def to_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        quoted = _NOT_TEXT_TO_KUBECTL.fullmatch(text) or _UNPRINTABLE.search(text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if quoted else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def age(timestamp: str | None, now: datetime | None = None) -> str:
    if not timestamp:
        return "-"
    elapsed = (now or datetime.now(UTC)) - datetime.fromisoformat(timestamp)
    seconds = max(0, int(elapsed.total_seconds()))
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"
