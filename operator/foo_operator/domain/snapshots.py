"""Names of snapshots. A name alone tells the Foo, the source and the revision."""

from foo_operator.domain.encoding import digest

_LONGEST_STEM = 150


def stem_of(source_name: str) -> str:
    """The source's name, shortened if a snapshot's name could not hold it."""
    if len(source_name) <= _LONGEST_STEM:
        return source_name
    return source_name[: _LONGEST_STEM - 17].rstrip(".-") + "-" + digest(source_name)


def snapshot_name(foo_name: str, source_name: str, revision: int) -> str:
    # The tag, made of the two names, keeps Foo `a-b` with source `c` apart from `a` with `b-c`.
    stem = stem_of(source_name)
    return f"{foo_name}-{stem}-{digest(foo_name, stem)[:6]}-r{revision}"


def parse_snapshot_name(foo_name: str, name: str) -> tuple[str, int] | None:
    """The stem and the revision, or None if that Foo has no snapshot of this name."""
    parts = name.removeprefix(f"{foo_name}-").rsplit("-", 2)
    if len(parts) < 3 or not parts[2][1:].isdecimal():
        return None
    stem, revision = parts[0], int(parts[2][1:])
    return (stem, revision) if snapshot_name(foo_name, stem, revision) == name else None
