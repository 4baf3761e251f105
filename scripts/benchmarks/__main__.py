import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import click

from benchmarks import labels, teaching
from benchmarks.cases import with_peak_memory
from benchmarks.rows import GROUPS, Row
from pc_agents.reporting.terminal import table_text

COUNTED: dict[str, Callable[[Path], bool]] = {  # and not timed
    "label-rounds": lambda data: labels.compare_rounds(),
    "teaching-questions": teaching.count_questions,
}
COLUMNS = "work", "peer", "our time", "their time", "speed ratio", "peak MB", "mark", "met"


@cache
def measure(case: object) -> tuple[float, float] | None:
    """Seconds and peak megabytes, in a process of its own. None if a peer is not installed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(with_peak_memory, case).result()
        except ModuleNotFoundError:
            return None


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= pair[0]),
        (1e-9, "ns"),
    )
    return f"{seconds / scale:.3g} {unit}"


def cells(row: Row) -> list[str]:
    ours, theirs = measure(row.ours), measure(row.theirs) if row.theirs else None
    assert ours
    seconds, megabytes = ours
    if row.theirs and not theirs:
        return [
            row.work,
            row.peer,
            duration(seconds),
            "not installed",
            "",
            f"{megabytes:.0f}",
            "",
            "",
        ]
    mark = verdict = ""
    if row.mark:
        met = theirs[0] / seconds >= row.mark if theirs else seconds <= row.mark
        verdict = "yes" if met and megabytes <= (row.megabytes or megabytes) else "NO"
        mark = _ratio(row.mark) if theirs else duration(row.mark)
    versus = [duration(theirs[0]), _ratio(theirs[0] / seconds)] if theirs else ["", ""]
    return [row.work, row.peer, duration(seconds), *versus, f"{megabytes:.0f}", mark, verdict]


def _ratio(speed: float) -> str:
    return f"{speed:.3g}x" if speed >= 0.5 else f"1/{1 / speed:.3g}"


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice([*GROUPS, *COUNTED]))
@click.option(
    "--data",
    type=Path,
    default="../shared/data",
    help="Real trees; their rows are skipped if absent.",
)
def main(groups: tuple[str, ...], data: Path) -> None:
    """Time the named groups, or all, on an idle machine. Exits with 1 if a mark is missed."""
    missed = False
    for group in groups or [*GROUPS, *COUNTED]:
        if group in COUNTED:
            missed |= not COUNTED[group](data.resolve())
            continue
        with click.progressbar(
            list(GROUPS[group](data.resolve())), label=group, file=sys.stderr
        ) as rows:
            table = [cells(row) for row in rows]
        click.echo(table_text(COLUMNS, table) + "\n")
        missed |= any(row[-1] == "NO" for row in table)
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
