"""The options that say how to read a file which could be read in two ways."""

from collections.abc import Sequence
from typing import NamedTuple

WHOLE_LINE = "line"  # as `name`: each line of a text file is one item, whatever it holds


class Choices(NamedTuple):
    """A column is given by its header, or by its number from 1."""

    name: str | int | None = None  # the column of the items' names
    levels: str | Sequence[str | int] | None = None  # the columns of groups, outermost first
    parent: str | int | None = None  # the column of each row's parent
    header: bool | None = None  # whether the first row is one

    @property
    def level_list(self) -> list[str | int]:
        if isinstance(self.levels, str):
            return [*self.levels.split(",")]
        return [self.levels] if isinstance(self.levels, int) else list(self.levels or [])

    @property
    def name_columns(self) -> bool:
        return any(choice is not None for choice in (self.name, self.levels, self.parent))
