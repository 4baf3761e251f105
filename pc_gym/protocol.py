"""The vocabulary that learners, experts and agents share."""

from enum import IntEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]

SCORES = ("mean_disagreement", "largest_disagreement", "information", "correction_chance")
PROGRESS = ("round", "accepted", "contradicted", "certificate", "estimated_error")
# With `observe_details`.
BELIEFS = ("slip", "miss", "subtle", "random", "glaring", "success_chance")
DETAILS = ("error_fall", "wrong_share", "revealed_share", "typicality", "novelty", "spread")
INFO = (
    "error",
    "component_error",
    "accepted",
    "rounds",
    "hypothesis_changes",
    "certified",
    "is_success",
)

BLIND = 0  # the slot of a fresh draw from μ

UNSAID = -1  # in place of an answer that a reply does not reveal

# An error that equals ε in exact arithmetic must count as reaching it.
TOLERANCE = 1 + 1e-9


class Update(IntEnum):
    """What the learner does with its hypothesis after a reply."""

    HOLD = 0
    REPAIR = 1
    CENTRAL = 2


HOLD, REPAIR, CENTRAL = map(int, Update)
UPDATES = len(Update)


def action(slot: int, update: int) -> int:
    """The action that asks `slot` (0 is a blind draw) and then applies `update`."""
    if slot < 0:
        raise ValueError(f"slot={slot!r} must be 0 (a blind draw) or a candidate's number")
    return UPDATES * slot + int(Update(update))


class _Round(NamedTuple):
    query: Any
    shown: Array
    component: Any
    answer: int | None


class Round(_Round):
    """One exchange. `component` and `answer` are None when the expert accepted.

    It unpacks to those four fields, and has two further attributes.
    """

    corrections: tuple[tuple[Any, int], ...] = ()  # every (component, answer); the first is above
    is_wrong: bool | None = None  # whether the reply was a mistake; None if the target is not known


class Doubt(NamedTuple):
    """A past reply, and the chance that it was a mistake."""

    chance: float
    number: int  # of its round, from 1
    round: Round
