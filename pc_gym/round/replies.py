"""The reply log. What a learner knows is a function of it, so replaying it restores a learner."""

import copy
import dataclasses
from typing import Any, NamedTuple

import numpy as np

from pc_gym.domains.interface import BaseDomain, Told
from pc_gym.protocol import UNSAID, Array, Round


@dataclasses.dataclass(frozen=True)
class Reply:
    """One round. `Exchange` explains `shown` and `revealed`."""

    number: int
    query: Any  # as users see it
    shown: Array
    revealed: Array
    blind: bool
    said: Any = None  # a front end's own record of it
    miss_bound: float = 0.0  # under which the certificate counts it

    @property
    def is_acceptance(self) -> bool:
        return bool((self.revealed == self.shown).all())

    @property
    def corrects(self) -> bool:
        return bool(((self.revealed != self.shown) & (self.revealed != UNSAID)).any())

    @property
    def is_skip(self) -> bool:
        return bool((self.revealed == UNSAID).all())

    def as_round(self, domain: BaseDomain) -> Round:
        return as_round(domain, Told(self.query, self.shown, self.revealed))


def as_round(domain: BaseDomain, told: Told) -> Round:
    """A copy in users' terms."""
    query = copy.deepcopy(told.query)
    shown = domain.label_on(query, told.shown.astype(np.int64))
    corrected = np.flatnonzero((told.revealed != UNSAID) & (told.revealed != told.shown))
    components = domain.components_of(query) if len(corrected) else []
    answers = domain.label_on(query, told.revealed[corrected]).tolist()
    corrections = tuple(zip([components[j] for j in corrected.tolist()], answers, strict=True))
    made = Round(query, shown, *(corrections[0] if corrections else (None, None)))
    made.corrections = corrections
    return made


class Note(NamedTuple):
    """Something a person said that is no round, such as an edit."""

    number: int
    said: Any
    changes: bool  # the hypothesis, which fails the running trial


class Withdrawal(NamedTuple):
    number: int


class Change(NamedTuple):
    """The hypothesis or the task changed, which fails the running trial."""

    goal: tuple[float, float] | None = None  # ε and δ from here on, if they are set anew
    said: Any = None


Entry = Reply | Note | Withdrawal | Change


class ReplyLog:
    """One episode's entries. They are only ever added to."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.numbered: dict[int, Reply | Note] = {}
        self.standing: dict[int, Reply | Note] = {}  # those that have not been withdrawn
        self.latest_number = 0

    def append(self, entry: Entry) -> None:
        self.entries.append(entry)
        if isinstance(entry, Reply | Note):
            self.numbered[entry.number] = self.standing[entry.number] = entry
            self.latest_number = max(self.latest_number, entry.number)
        elif isinstance(entry, Withdrawal):
            self.standing.pop(entry.number, None)

    @property
    def next_number(self) -> int:
        return self.latest_number + 1

    @property
    def feedback(self) -> list[Reply]:
        """The standing replies that reveal something."""
        replies = [entry for entry in self.standing.values() if isinstance(entry, Reply)]
        return [reply for reply in replies if not reply.is_skip]
