"""Tables and progress bars. Users' text is shown as text, never as markup."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pc_gym.trees.names import printable


def table_text(columns: Sequence[str], rows: Sequence[Sequence[str]], words: int = 2) -> str:
    """A table whose first `words` columns are text and the rest figures. No cell is cut."""
    headers = [
        Column(
            Text("\n".join(printable(name).split(" ", 1))), justify="left" if i < words else "right"
        )
        for i, name in enumerate(columns)
    ]
    table = Table(
        *headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=1000, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


@contextmanager
def progress_bar(label: str, total: int, shown: bool) -> Iterator[Callable[[float], None]]:
    """A bar on standard error. Yields a function that advances it."""
    columns = (
        progress.TextColumn("{task.description:<20}", markup=False),
        progress.BarColumn(bar_width=28),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, disable=not shown, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(label), total=total)
        yield lambda amount: bar.advance(task, amount)
