"""Runs the scenarios in alternation and reports their medians."""

import re
from collections.abc import Callable
from functools import partial
from statistics import median

import click

from hack.bench import report
from hack.bench.contestants import FLOOR, FULL_FLOOR, OPERATOR
from hack.bench.scenarios import Figures, at_scale, shared_secret, start_up
from hack.cluster import REPOSITORY, ClusterError

SCENARIOS: dict[str, Callable[[], Figures]] = {
    **{name: partial(start_up, name) for name in report.CONTESTANTS},
    report.UNUSED: partial(start_up, OPERATOR, unused_secrets=2000),
    report.SCALE: at_scale,
    report.SHARED_FEW: partial(shared_secret, 100),
    report.SHARED_MANY: partial(shared_secret, 1000),
}
# These two are short and close together, so they need the most samples.
ROUND = (*SCENARIOS, OPERATOR, FLOOR, OPERATOR, FLOOR)
SCENARIOS[FULL_FLOOR] = partial(start_up, FULL_FLOOR)  # It has no target: only with --only.
PAGE = REPOSITORY / "docs" / "performance.md"


def show(title: str, figures: Figures) -> None:
    click.echo(f"{title}: {', '.join(f'{key} {value:.2f}' for key, value in figures.items())}")


@click.command()
@click.option("--rounds", type=click.IntRange(min=1), default=3, show_default=True)
@click.option(
    "--only", type=click.Choice(list(SCENARIOS)), multiple=True, help="Only these, with no tables."
)
@click.option("--write", is_flag=True, help="Update the tables and the chart in docs/.")
def main(rounds: int, only: tuple[str, ...], write: bool) -> None:
    """Exits 1 if a target is missed. Run it on an otherwise idle machine."""
    if write and (only or rounds < 3):
        raise click.UsageError("--write needs every scenario and at least 3 rounds")
    runs: dict[str, list[Figures]] = {name: [] for name in only or ROUND}
    for number in range(1, rounds + 1):
        for name in only or ROUND:
            done = runs[name]
            try:
                done.append(SCENARIOS[name]())
            except ClusterError as error:
                raise click.ClickException(f"{name}: {error}") from None
            show(f"round {number}, {name}", done[-1])

    results = {
        name: {key: median(run[key] for run in done) for key in done[0]}
        for name, done in runs.items()
    }
    if only:
        for name, figures in results.items():
            show(f"median, {name}", figures)
        return
    targets, met = report.targets(results)
    tables = f"{report.baselines(results)}\n\n{targets}"
    click.echo(f"\n{tables}")
    if write:
        marked = r"(?s)(?<=<!-- results -->\n).*(?=<!-- end -->)"
        PAGE.write_text(re.sub(marked, lambda _: f"{tables}\n", PAGE.read_text()))
        PAGE.with_suffix(".svg").write_text(report.chart(results))
    raise SystemExit(0 if met else 1)


if __name__ == "__main__":
    main()
