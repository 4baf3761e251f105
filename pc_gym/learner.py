"""The learner: all that feedback has shown, for a batch of episodes. It never sees a target."""

import numpy as np

from pc_gym import streams
from pc_gym.certificate import Certificate
from pc_gym.jit import Part, aligned, f32, fused, kernel
from pc_gym.domains.base import Reply, VersionSpaces
from pc_gym.protocol import ACCEPT, BLIND, HOLD, PROGRESS, UPDATES, Array
from pc_gym.settings import Settings

PROGRESS_ROWS = len(PROGRESS)
HALFWAY_ROUND = 100  # `progress` shows round t as t / (t + 100), whatever the cap


class Tally(Part):
    """The learner's counters, which are the same in every domain."""

    stop_when_certified: bool
    slot: Array
    update: Array
    blind_seed: Array  # moves on only when a blind draw is used, which pairs the agents
    candidate_seed: Array
    rounds: Array
    changes: Array
    accepted: Array
    changed: Array  # in the latest round

    def __init__(self, settings: Settings, episodes: int) -> None:
        self.stop_when_certified = settings.stop == "certified"
        self.slot, self.update = aligned((2, episodes), np.int32)
        self.blind_seed, self.candidate_seed = aligned((2, episodes), np.int64)
        self.rounds, self.changes = aligned((2, episodes), np.int64)
        self.accepted, self.changed = aligned((2, episodes), bool)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.blind_seed[e] = streams.derive(key, streams.BLIND_DRAWS)
        self.candidate_seed[e] = streams.derive(key, streams.CANDIDATES)
        self.rounds[e] = self.changes[e] = 0
        self.accepted[e] = False
        self.changed[e] = True

    @kernel
    def read(self, actions: Array, playing: Array) -> None:
        """Split each action into a slot and an update."""
        for e in range(len(actions)):
            action = np.uint32(actions[e] * playing[e])
            self.slot[e] = action // np.uint32(UPDATES)
            self.update[e] = action % np.uint32(UPDATES)

    @kernel
    def count_round(self, reply: Array, certified: Array, playing: Array) -> None:
        for e in range(len(reply)):
            self.rounds[e] += playing[e]
            self.candidate_seed[e] += playing[e]
        for e in range(len(reply)):
            self.blind_seed[e] += playing[e] & (self.slot[e] == BLIND)
        for e in range(len(reply)):
            self.accepted[e] = playing[e] & (reply[e] == ACCEPT) | ~playing[e] & self.accepted[e]
        # The episode must end with the hypothesis that was certified.
        for e in range(len(reply) if self.stop_when_certified else 0):
            self.update[e] = HOLD if certified[e] else self.update[e]

    @kernel
    def count_changes(self) -> None:
        for e in range(len(self.changed)):
            self.changes[e] += self.changed[e]

    @kernel
    def observe(
        self, certificate: Certificate, contradicted: Array, doubt: Array, out: Array
    ) -> None:
        """Write `progress`, the last rows of the observation."""
        rounds = len(out) - PROGRESS_ROWS
        accepted, refuted, share, error = rounds + 1, rounds + 2, rounds + 3, rounds + 4
        for e in range(len(doubt)):
            out[rounds, e] = f32(self.rounds[e]) / f32(self.rounds[e] + HALFWAY_ROUND)
        for e in range(len(doubt)):
            out[share, e] = certificate.share(e)
        for e in range(len(doubt)):
            out[accepted, e] = self.accepted[e]
        for e in range(len(doubt)):
            out[refuted, e] = contradicted[e]
        for e in range(len(doubt)):
            out[error, e] = doubt[e]


class Learner(Part):
    """The learner's half of a round: `ask`, then `tell` it the reply, then `observe`."""

    spaces: VersionSpaces
    certificate: Certificate
    tally: Tally

    def __init__(self, settings: Settings, spaces: VersionSpaces, episodes: int) -> None:
        self.spaces = spaces
        self.certificate = Certificate(settings.epsilon, settings.delta, episodes)
        self.tally = Tally(settings, episodes)

    @fused
    def begin(self, e: int, key: int) -> None:
        """Forget everything in episode `e`."""
        self.tally.begin(e, key)
        self.certificate.begin(e)
        self.spaces.begin(e, key)

    @fused
    def ask(self, actions: Array, playing: Array) -> None:
        """Put up each action's query with the hypothesis on it."""
        self.tally.read(actions, playing)
        self.spaces.ask(self.tally.slot, self.tally.blind_seed, playing)

    @fused
    def tell(self, reply: Reply, playing: Array) -> None:
        """Record the replies, advance the certificate and apply the updates."""
        tally, certificate = self.tally, self.certificate
        self.spaces.record(reply, playing)
        certificate.advance(tally.slot, reply.component, playing)
        tally.count_round(reply.component, certificate.certified, playing)
        self.spaces.update(tally.update, tally.changed)
        certificate.revoke(tally.changed)
        tally.count_changes()

    @fused
    def observe(self, moved: Array, out: Array) -> None:
        """Propose new candidates where `moved` is set, and write one observation a column."""
        spaces = self.spaces
        spaces.propose(self.tally.candidate_seed, moved)
        spaces.observe(out)
        self.tally.observe(self.certificate, spaces.contradicted, spaces.doubt, out)
