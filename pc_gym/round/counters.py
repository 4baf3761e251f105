"""The learner's bookkeeping, which is the same in every domain."""

import numpy as np

from pc_gym import streams
from pc_gym.domains.interface import Settings
from pc_gym.jit import Part, aligned, f32, kernel
from pc_gym.protocol import BLIND, CENTRAL, PROGRESS, REPAIR, UPDATES, Array
from pc_gym.round.certificate import Certificate

HALFWAY_ROUND = 100  # `progress` shows round t as t / (t + 100), whatever the cap
ROUND_ROW, ACCEPTED_ROW, CONTRADICTED_ROW, CERTIFICATE_ROW, ERROR_ROW = range(len(PROGRESS))


class Counters(Part):
    certificate: Certificate
    stop_when_certified: bool
    blind_seed: Array  # moves on only when a blind draw is used, which pairs the agents
    candidate_seed: Array
    rounds: Array
    changes: Array
    declared: Array  # the latest action ended the episode, and was no round

    # Of the latest round.
    slot: Array
    update: Array
    blind: Array
    accepted: Array
    repair_due: Array
    central_due: Array
    changed: Array

    def __init__(self, settings: Settings, certificate: Certificate, episodes: int) -> None:
        self.certificate = certificate
        self.stop_when_certified = settings.stop == "certified"
        self.blind_seed, self.candidate_seed = aligned((2, episodes), np.int64)
        self.rounds, self.changes = aligned((2, episodes), np.int64)
        self.slot, self.update = aligned((2, episodes), np.int32)
        self.blind, self.accepted, self.changed = aligned((3, episodes), bool)
        self.repair_due, self.central_due, self.declared = aligned((3, episodes), bool)

    @kernel
    def begin(self, e: int, key: int) -> None:
        self.blind_seed[e] = streams.derive(key, streams.BLIND_DRAWS)
        self.candidate_seed[e] = streams.derive(key, streams.CANDIDATES)
        self.rounds[e] = self.changes[e] = 0
        self.accepted[e] = self.declared[e] = False
        self.changed[e] = True

    @kernel
    def read_actions(self, actions: Array, playing: Array) -> None:
        """Split each action into a slot and an update. An episode that is not playing holds."""
        for e in range(len(actions)):
            action = np.uint32(actions[e] * playing[e])
            self.slot[e] = action // np.uint32(UPDATES)
            self.update[e] = action % np.uint32(UPDATES)
        for e in range(len(actions)):
            self.blind[e] = playing[e] & (self.slot[e] == BLIND)
        for e in range(len(actions)):  # the certificate may want the last draw again
            self.blind_seed[e] -= self.blind[e] & (self.certificate.streak[e] > 0)

    @kernel
    def count_round(self, accepted: Array, playing: Array) -> None:
        for e in range(len(playing)):
            self.rounds[e] += playing[e]
            self.candidate_seed[e] += playing[e]
        for e in range(len(playing)):
            self.blind_seed[e] += self.blind[e]
        for e in range(len(playing)):
            self.accepted[e] = playing[e] & accepted[e] | ~playing[e] & self.accepted[e]

    @kernel
    def choose_updates(self, contradicted: Array) -> None:
        """Hold does nothing, repair acts on a contradicted hypothesis, and central always acts."""
        certified = self.certificate.certified
        for e in range(len(certified)):
            # An episode must end with the hypothesis that was certified.
            may_change = ~(certified[e] & self.stop_when_certified)
            self.repair_due[e] = may_change & (self.update[e] == REPAIR) & contradicted[e]
            self.central_due[e] = may_change & (self.update[e] == CENTRAL)
        for e in range(len(certified)):
            self.changed[e] = False

    @kernel
    def count_changes(self) -> None:
        for e in range(len(self.changed)):
            self.changes[e] += self.changed[e]

    @kernel
    def write_progress(self, contradicted: Array, estimated_error: Array, out: Array) -> None:
        """One loop for each row, so that each vectorises."""
        episodes = len(self.rounds)
        for e in range(episodes):
            out[ROUND_ROW, e] = f32(self.rounds[e]) / f32(self.rounds[e] + HALFWAY_ROUND)
        for e in range(episodes):
            out[ACCEPTED_ROW, e] = self.accepted[e]
        for e in range(episodes):
            out[CONTRADICTED_ROW, e] = contradicted[e]
        for e in range(episodes):
            out[CERTIFICATE_ROW, e] = self.certificate.share(e)
        for e in range(episodes):
            out[ERROR_ROW, e] = estimated_error[e]
