"""What passes between learner and expert in a round."""

import numpy as np

from pc_gym.jit import Part, aligned, kernel
from pc_gym.protocol import UNSAID, Array

NO_COMPONENT = -1


class Exchange(Part):
    """The latest question and reply in each episode of a batch.

    A reply is the answers that it reveals. An acceptance reveals all that were shown, and a
    correction reveals one that differs. For example, if (0, 1, 1) was shown, then (0, 1, 1)
    accepts it and (UNSAID, 0, UNSAID) corrects the second component. Where several corrections are
    allowed, a reply that makes fewer also reveals that the other answers shown were right.
    """

    shown: Array  # [component, episode] the hypothesis's answers
    revealed: Array  # [component, episode]
    accepted: Array

    def __init__(self, components: int, episodes: int) -> None:
        self.shown = aligned((components, episodes), np.int32)
        self.revealed = aligned((components, episodes), np.int32)
        self.accepted = aligned((episodes,), bool)

    def set_reply(self, e: int, revealed: Array) -> None:
        self.revealed[:, e] = revealed
        self.accepted[e] = (revealed == self.shown[:, e]).all()


@kernel
def first_corrected(shown: Array, revealed: Array) -> int:
    """The first component that a reply corrects, or NO_COMPONENT."""
    for j in range(len(shown)):
        if revealed[j] != UNSAID and revealed[j] != shown[j]:
            return j
    return NO_COMPONENT


@kernel
def confirm_the_rest(shown: Array, revealed: Array, most_corrections: int) -> None:
    """Complete a reply, which so far holds only its corrections, if it has room for more."""
    corrected = 0
    for answer in revealed:
        corrected += answer != UNSAID
    if corrected < most_corrections:
        for j in range(len(shown)):
            if revealed[j] == UNSAID:
                revealed[j] = shown[j]


def correction(components: int, component: int, answer: int) -> Array:
    """The reply that corrects one component."""
    revealed = np.full(components, UNSAID, np.int32)
    revealed[component] = answer
    return revealed
