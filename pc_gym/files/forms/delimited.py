"""Whether some text is a table, or lines in which a comma is part of a name."""

import re

from pc_gym.files import headers
from pc_gym.files.cells import holds_numbers
from pc_gym.files.forms import outline, paths
from pc_gym.files.tables import DELIMITERS
from pc_gym.files.text import is_comment

DELIMITED_SHARE = 0.7  # of the lines of a table, which may have titles
SAMPLE = 2000


def is_table(lines: list[str], suffixes: set[str]) -> bool:
    sample = [line.strip() for line in lines[:SAMPLE] if not is_comment(line)] or lines
    shares = {mark: sum(mark in line for line in sample) / len(sample) for mark in DELIMITERS}
    mark = max(DELIMITERS, key=lambda mark: (shares[mark], mark == "\t"))
    is_named_so = bool(suffixes & {".csv", ".tsv"})
    if is_named_so and any(line.startswith('"') for line in sample):
        return True
    # In running text, a space follows each comma.
    is_prose = mark == "," and not any(re.search(r",(\S|$)", line) for line in sample)
    if paths.has_paths(sample):
        return shares[mark] == 1 and (mark == "\t" or is_named_so) and not is_prose
    if is_named_so:
        return shares[mark] > 0
    if shares[mark] < DELIMITED_SHARE or outline.has_bullets(sample):
        return False
    first, *rest = ([cell.strip() for cell in line.split(mark)] for line in sample)
    return not is_prose or any(map(headers.is_known, first)) or holds_numbers([r[-1] for r in rest])
