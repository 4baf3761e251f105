"""A step of an episode for a terminal of 80 columns."""

import numpy as np
from rich.cells import set_cell_size

from pc_agents.watching.episode import Moment

MOST_CANDIDATES = 8
QUERY_WIDTH = 42
HEADINGS = "disagree", "at most", "informs", "corrects"  # for `SCORES`


def listed_candidates(moment: Moment) -> list[int]:
    """Their numbers from 0: the one that was asked, and the most informative others."""
    rank = -moment.scores[:, 2] - 2.0 * (np.arange(len(moment.scores)) == moment.slot - 1)
    return sorted(np.argsort(rank, stable=True)[:MOST_CANDIDATES].tolist())


def candidate_table(moment: Moment) -> list[str]:
    if not moment.candidates:
        return []
    lines = ["  " + "candidate".ljust(QUERY_WIDTH) + "".join(f"{h:>9}" for h in HEADINGS)]
    for k in listed_candidates(moment):
        query = f"{k + 1:<2} {moment.candidates[k]}"
        if set_cell_size(query, QUERY_WIDTH).rstrip() != query.rstrip():
            query = set_cell_size(query, QUERY_WIDTH - 1) + "…"
        figures = "".join(f"{score:9.3f}" for score in moment.scores[k])
        lines.append(
            ("> " if k + 1 == moment.slot else "  ") + set_cell_size(query, QUERY_WIDTH) + figures
        )
    return lines


def describe(moment: Moment) -> str:
    domain, parts = moment.game.settings.domain, ["─" * 80, *candidate_table(moment), moment.choice]
    parts += ["", moment.headline]
    if played := moment.game.last_round(0):
        parts.append(domain.describe(played))
    if moment.last:
        parts += ["", domain.describe_whole(moment.last, *moment.structures)]
    return "\n".join([*parts, *["", moment.ending] * bool(moment.ending)])
