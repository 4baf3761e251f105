"""One round between learner and expert, written once for a batch of episodes."""

from typing import Any

import numpy as np

from pc_gym import callables, streams
from pc_gym.certificate import Certificate
from pc_gym.jit import Part, aligned, fused, kernel
from pc_gym.domains.base import Experts, Reply
from pc_gym.layout import Layout
from pc_gym.learner import Learner, Tally
from pc_gym.protocol import TOLERANCE, UPDATES, Array, Round
from pc_gym.settings import Settings, refuse_unknown

MAX_BATCH_BYTES = 2**32
ROUND_BYTES = 200  # the counters of one episode

Summary = tuple[bool, bool, float, float, bool, int, int, bool, bool]


@kernel
def _all_below(actions: Array, bound: int) -> bool:
    largest = np.uint64(0)
    for e in range(len(actions)):
        largest = max(largest, np.uint64(actions[e]))  # a negative one wraps to a huge one
    return bool(largest < np.uint64(bound))


def episode_bytes(settings: Settings) -> int:
    """About how much memory each environment of a batch needs."""
    observations = 3 * 4 * Layout(settings).size  # a caller may still hold the last two
    spaces = 10 * Layout(settings).size  # the batch's bounds
    return ROUND_BYTES + observations + spaces + settings.domain.episode_bytes(settings)


def _check_memory(settings: Settings, episodes: int) -> None:
    each = episode_bytes(settings)
    if each * episodes > MAX_BATCH_BYTES:
        raise ValueError(
            f"{episodes:,} environments would hold {each * episodes / 2**30:,.1f} GB, which is"
            f" over the limit of {MAX_BATCH_BYTES // 2**30} GB; at most"
            f" {MAX_BATCH_BYTES // each:,} fit. Lower num_envs, candidates or committee_size"
        )


class Referee(Part):
    """Knows the true errors, and decides which episodes play, end and start."""

    tally: Tally
    certificate: Certificate
    goal: float
    max_rounds: int
    stop_when_good: bool
    restart: bool  # an episode that ends starts again in the next step
    key: Array
    episode: Array  # its number since the key was drawn
    error: Array
    component_error: Array
    bounded: Array  # whichever of the two errors ε bounds
    reward: Array
    playing: Array  # takes a round in the next step
    starting: Array  # begins in the next step
    moved: Array  # did either in the last
    success: Array
    terminated: Array
    truncated: Array

    def __init__(self, settings: Settings, learner: Learner, episodes: int, restart: bool) -> None:
        self.tally, self.certificate, self.restart = learner.tally, learner.certificate, restart
        self.goal, self.max_rounds = settings.epsilon * TOLERANCE, settings.max_rounds
        self.stop_when_good = settings.stop == "oracle"
        self.key, self.episode = aligned((2, episodes), np.int64)
        self.error, self.component_error, self.reward = aligned((3, episodes), float)
        self.bounded = self.error if settings.error == "query" else self.component_error
        self.playing, self.starting, self.moved = aligned((3, episodes), bool)
        self.success, self.terminated, self.truncated = aligned((3, episodes), bool)

    @kernel
    def next_key(self, e: int) -> int:
        self.episode[e] += 1
        return streams.derive(self.key[e], self.episode[e])

    @kernel
    def judge(self) -> Summary:
        """Apply the stop rule. Returns the first episode's outcome, for a batch of one."""
        tally, certified = self.tally, self.certificate.certified
        episodes = len(self.key)
        for e in range(episodes):
            self.success[e] = self.bounded[e] <= self.goal
            self.reward[e] = -1.0 if self.playing[e] else 0.0
        for e in range(episodes):
            met = self.success[e] & self.stop_when_good | certified[e] & tally.stop_when_certified
            self.terminated[e] = self.playing[e] & met
            self.truncated[e] = self.playing[e] & ~met & (tally.rounds[e] >= self.max_rounds)
        for e in range(episodes):
            ended = self.terminated[e] | self.truncated[e]
            self.moved[e] = self.playing[e] | self.starting[e]
            self.playing[e] = self.moved[e] & ~ended
            self.starting[e] = ended & self.restart
        return (
            self.terminated[0],
            self.truncated[0],
            self.error[0],
            self.component_error[0],
            tally.accepted[0],
            tally.rounds[0],
            tally.changes[0],
            certified[0],
            self.success[0],
        )


class Game(Part):
    """A batch of episodes. Every interface steps one of these."""

    learner: Learner
    experts: Experts
    reply: Reply
    referee: Referee

    def __init__(self, settings: Settings, episodes: int, restart: bool = False) -> None:
        self.settings, self.layout, self.episodes = settings, Layout(settings), episodes
        _check_memory(settings, episodes)
        self.action_count = UPDATES * (settings.candidates + 1)
        spaces = settings.domain.version_spaces(settings, episodes)
        experts = settings.domain.experts(settings, spaces)
        spaces, self.experts = callables.attach(settings, spaces, experts)
        self.learner = Learner(settings, spaces, episodes)
        self.reply = Reply(episodes)
        self.referee = Referee(settings, self.learner, episodes, restart)

    @fused
    def step(self, actions: Array, out: Array) -> Summary:
        """Play a round if there are actions, begin the episodes that are due, and observe."""
        learner, experts, referee = self.learner, self.experts, self.referee
        if len(actions):
            learner.ask(actions, referee.playing)
            experts.answer(self.reply, referee.playing)
            learner.tell(self.reply, referee.playing)
        for e in range(len(referee.starting)):
            if referee.starting[e]:
                key = referee.next_key(e)
                learner.begin(e, key)
                experts.begin(e, key)
        experts.measure(learner.tally.changed, referee.error, referee.component_error)
        summary = referee.judge()
        learner.observe(referee.moved, out)
        return summary

    def seed(self, e: int, rng: np.random.Generator) -> None:
        """Draw the key from which all later episodes in place `e` derive."""
        self.referee.key[e], self.referee.episode[e] = rng.integers(2**63), 0

    def configure(self, e: int, options: dict[str, Any]) -> None:
        """Apply the options of `reset` to the next episode in place `e`."""
        refuse_unknown(options, ["target"], "reset")
        if options.get("target") is not None:
            self.experts.pin(e, options["target"])

    def reset(self, mask: Array, options: dict[str, Any] | None, out: Array) -> Summary:
        """Begin new episodes under `mask`, and leave the others as they are."""
        if options:
            for e in np.flatnonzero(mask).tolist():
                self.configure(e, options)
        referee = self.referee
        playing, starting = referee.playing & ~mask, referee.starting & ~mask
        referee.playing[:], referee.starting[:] = False, mask
        self.learner.tally.changed[:] = False
        summary = self.step(np.zeros(0, np.int64), out)
        referee.playing |= playing
        referee.starting |= starting
        return summary

    def last_round(self, e: int) -> Round | None:
        """The latest exchange, or None before the first."""
        if not self.learner.tally.rounds[e]:
            return None
        return callables.round_of(self.settings, self.learner.spaces, self.reply, e)

    def checked(self, actions: Any) -> Array:
        """A batch of actions that `step` can trust: kernels check no index."""
        given = np.asarray(actions)
        if given.shape != (self.episodes,) or given.dtype.kind not in "iu":
            raise ValueError(f"actions={actions!r} must be {self.episodes} whole numbers")
        checked = given.astype(np.int64, "C", copy=not given.flags.behaved)
        if not _all_below(checked, self.action_count):
            raise self.refuse(int(given[(given < 0) | (given >= self.action_count)][0]))
        return checked

    def refuse(self, action: Any) -> ValueError:
        """The error for an action outside the space."""
        return ValueError(
            f"action {action!r} must be a whole number from 0 to {self.action_count - 1}: 3 * slot"
            f" + update, with slot from 0 to {self.settings.candidates} and update from 0 to 2"
        )
