"""Whether a table's first row is a header."""

from pc_gym.files import headers, tables
from pc_gym.files.cells import holds_numbers, looks_like_number
from pc_gym.files.choices import Choices
from pc_gym.files.tables import Table
from pc_gym.trees.names import listed


def is_header(table: Table, choices: Choices) -> bool:
    """Refuses a table that gives no sign either way, since a wrong guess would lose an item."""
    given = {str(one).casefold() for one in [choices.name, *choices.level_list]}
    if given & {name.casefold() for name in table.header if not name.isdecimal()}:
        return True
    if tables.first_row_recurs(table):
        return False
    for j, name in enumerate(table.header):
        cells = table.column(j)
        is_over_numbers = holds_numbers(cells) and not looks_like_number(name)
        if not name or headers.is_known(name) or is_over_numbers or _stands_out(name, cells):
            return True
    raise ValueError(
        f"the first row, {listed(table.header, 4)}, may be a header or an item's row;"
        " say which with --header or --no-header"
    )


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether its capitals differ from those of every cell beneath it."""
    styles = {(cell[0].isupper(), cell.isupper()) for cell in cells if cell}
    return len(styles) == 1 and (name[0].isupper(), name.isupper()) not in styles
