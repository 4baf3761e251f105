"""Networks that score each candidate with shared weights, so they work at any K and size.

None reads an item, a query or a hypothesis, so none can memorise a target.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from pc_gym.protocol import BELIEFS, DETAILS, PROGRESS, SCORES, UPDATES
from pc_gym.wrappers import PORTABLE

HIDDEN = 32
TINY = 1e-6
SHARPNESS = 4.0  # lets a policy become decisive in few gradient steps

READ = (*PORTABLE, "details", "beliefs")  # the keys of an observation that the deep network reads
CANDIDATE = len(SCORES) + len(DETAILS)  # numbers about each candidate
STATE = len(PROGRESS) + len(BELIEFS)  # and about the learner
LEARNER_FEATURES = 13
SITUATION = LEARNER_FEATURES + len(SCORES) + 2
KINDS = 8  # designed candidates this many slots apart are of one kind
MODES = 2 * UPDATES + 1  # draw blind with each update, ask a candidate with each, or declare
MEMORY = 16

Observations = Mapping[str, Tensor]


class Scorer(nn.Module):
    """From `scores` followed by `progress`: a number for each action, and one for the state."""

    @staticmethod
    def read(observations: Observations) -> Tensor:
        return torch.cat([observations[k] for k in PORTABLE if k in observations], 1)

    def __init__(self) -> None:
        super().__init__()
        situation = len(PROGRESS) + 1 + len(SCORES)
        self.situation = nn.Sequential(nn.Linear(situation, HIDDEN), nn.Tanh())
        # The situation sets the weights with which every candidate's features are summed.
        self.weights = nn.Linear(HIDDEN, 2 * len(SCORES))
        self.updates = nn.Linear(HIDDEN, 2 * UPDATES)
        self.value = nn.Sequential(nn.Linear(situation, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
        for head in (self.weights, self.updates):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        progress = features[:, -len(PROGRESS) :]
        scores = features[:, : -len(PROGRESS)]
        scores = scores.reshape(len(scores), scores.shape[1] // len(SCORES), len(SCORES))
        best = scores.amax(1) if scores.shape[1] else scores.sum(1)
        log_error = torch.log(progress[:, PROGRESS.index("estimated_error"), None] + TINY) / 4
        situation = torch.cat([progress, log_error, best], 1)
        hidden = self.situation(situation)
        # Scores shrink as the learner closes in, so each is also seen relative to the best.
        candidates = torch.cat([scores, scores / (best[:, None] + TINY)], 2)
        merit = (candidates * self.weights(hidden)[:, None]).sum(2, keepdim=True)
        blind, chosen = self.updates(hidden).split(UPDATES, 1)
        actions = torch.cat([blind, (merit + chosen[:, None]).flatten(1)], 1)
        return SHARPNESS * actions, self.value(situation)


def read_state(observations: Observations) -> Tensor:
    progress = observations["progress"]
    beliefs = observations.get("beliefs", progress.new_zeros(len(progress), len(BELIEFS)))
    return torch.cat([progress, beliefs], 1)


def learner_features(state: Tensor) -> Tensor:
    """Errors and risks matter by their order of magnitude, so they are seen as logarithms."""
    round_, accepted, contradicted, certificate, error = state[:, : len(PROGRESS)].T
    slip, miss, subtle, random, _, success = state[:, len(PROGRESS) :].T
    features = [2 * round_, round_ == 0, accepted, contradicted, certificate > 0, error]
    features += [
        _log(error) + 1,
        _log(1 - success) + 1,
        success,
        5 * slip,
        5 * miss,
        subtle,
        random,
    ]
    return torch.stack([feature.float() for feature in features], 1)


def _log(chance: Tensor) -> Tensor:
    return torch.log(chance + TINY) / 4


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    """Its outputs start at 0."""
    last = nn.Linear(HIDDEN, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.Tanh(), last)


class DeepScorer(nn.Module):
    """The same outputs, as a *mode* that says what to do and a *merit* for each candidate.

    The best candidate's merit counts as 0, so the choice of mode does not depend on K.
    """

    def __init__(self, declares: bool, remembers: bool = False) -> None:
        super().__init__()
        self.declares, self.memory = declares, MEMORY * remembers
        self.modes = _perceptron(SITUATION, MODES)
        self.plain_merit = nn.Linear(CANDIDATE, 1, bias=False)
        nn.init.zeros_(self.plain_merit.weight)
        self.context = nn.Linear(SITUATION + self.memory, HIDDEN, bias=False)
        self.merit = _perceptron(2 * CANDIDATE + KINDS, 1)
        self.value = _perceptron(SITUATION + 1 + self.memory, 1)
        if remembers:
            self.lstm = nn.LSTM(SITUATION, MEMORY)
            self.recalled_modes = _perceptron(MEMORY, MODES)

    @staticmethod
    def read(observations: Observations) -> Tensor:
        """Each candidate's numbers, and then the learner's. Those not observed are 0."""
        state = read_state(observations)
        scores = observations.get("scores", state[:, :0])
        scores = scores.reshape(len(state), scores.shape[1] // len(SCORES), len(SCORES))
        details = observations.get("details", scores.new_zeros(*scores.shape[:2], len(DETAILS)))
        candidates = torch.cat([scores, details.reshape(*scores.shape[:2], len(DETAILS))], 2)
        return torch.cat([candidates.flatten(1), state], 1)

    @staticmethod
    def situation(features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What the mode depends on; each candidate's numbers; and the highest of each number."""
        count = (features.shape[1] - STATE) // CANDIDATE
        candidates = features[:, :-STATE].reshape(len(features), count, CANDIDATE)
        best, state = candidates.amax(1) if count else candidates.sum(1), features[:, -STATE:]
        information = _log(best[:, SCORES.index("information"), None])
        against_blind = information - _log(state[:, PROGRESS.index("estimated_error"), None])
        parts = learner_features(state), best[:, : len(SCORES)], information, 2 * against_blind
        return torch.cat(parts, 1), candidates, best

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """A network that remembers gets its memory after the features."""
        features, memory = torch.split(features, [features.shape[1] - self.memory, self.memory], 1)
        situation, candidates, best = self.situation(features)
        modes = self.modes(situation) + (self.recalled_modes(memory) if self.memory else 0)
        blind, chosen, declaring = modes.split(UPDATES, 1)
        merit = self._merit(torch.cat([situation, memory], 1), candidates, best)
        actions = [blind, (merit + chosen[:, None]).flatten(1), *[declaring] * self.declares]
        passed = features[:, PROGRESS.index("certificate") - STATE, None]
        value = self.value(torch.cat([situation, passed, memory], 1))
        return SHARPNESS * torch.cat(actions, 1), SHARPNESS * value

    def _merit(self, situation: Tensor, candidates: Tensor, best: Tensor) -> Tensor:
        batch, count, _ = candidates.shape
        if not count:
            return candidates[:, :, :1]
        relative = candidates / (best[:, None] + TINY)
        centred = relative - relative.mean(1, keepdim=True)
        standard = centred / (centred.abs().mean(1, keepdim=True) + 0.02)
        is_detailed = best[:, None, len(SCORES) :].sum(2, keepdim=True) > 0
        kinds = torch.eye(KINDS)[torch.arange(count) % KINDS].expand(batch, -1, -1) * is_detailed
        first, activation, last = self.merit
        hidden = (
            first(torch.cat([candidates, standard, kinds], 2)) + self.context(situation)[:, None]
        )
        merit: Tensor = self.plain_merit(relative) + last(activation(hidden))
        return merit - merit.amax(1, keepdim=True)


def make_network(name: str, declares: bool) -> Scorer | DeepScorer:
    if name not in ("linear", "deep", "recurrent"):
        raise ValueError(f"there is no network {name!r}")
    return Scorer() if name == "linear" else DeepScorer(declares, remembers=name == "recurrent")
