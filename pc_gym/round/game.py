"""One round between learner and expert, written once for a batch of episodes."""

from typing import Any, cast

import numpy as np

from pc_gym.checks import refuse_unknown
from pc_gym.domains.interface import Targets
from pc_gym.experts.draws import ExpertDraws
from pc_gym.experts.errors import CloseCalls, Errors, NoErrors
from pc_gym.experts.exchange import Exchange
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.experts.simulated import SimulatedExpert, ThoroughExpert
from pc_gym.jit import Part, borrowed, fused
from pc_gym.protocol import UNSAID, Array, Round
from pc_gym.round.actions import action_space, check_choices, split_composed
from pc_gym.round.hooks import UserRules
from pc_gym.round.learner import Learner
from pc_gym.round.memory import check_memory
from pc_gym.round.options import Setup
from pc_gym.round.referee import Outcome, Referee
from pc_gym.round.user_expert import UserExpert


class Game(Part):
    """A batch of episodes. Every interface steps one of these."""

    learner: Learner
    targets: Targets
    expert: SimulatedExpert | UserExpert
    close_calls: CloseCalls
    referee: Referee

    def __init__(self, setup: Setup, episodes: int, restart: bool = False) -> None:
        settings = setup.settings
        self.settings, self.episodes = settings, episodes
        check_memory(settings, episodes)
        self.expert_options = options = setup.expert
        draws = ExpertDraws(options, settings.domain.habits, settings.tolerant, episodes)
        miss_bound = draws.miss_bound if settings.tolerant else None
        self.learner = Learner(settings, episodes, miss_bound, keeps_logs=options.has_function)
        self.targets = setup.source.targets(settings, self.learner.beliefs, episodes)
        self.expert = simulated = _simulated_expert(setup, self.learner.exchange, draws)
        if options.has_function:
            self.expert = UserExpert(simulated, cast(UserRules, self.learner.rules), self.targets)
        self.close_calls = simulated.errors.close_calls
        self.referee = Referee(settings, self.learner, episodes, restart)
        self.layout, self.action_space = self.learner.layout, action_space(settings)

    @fused
    def step(self, actions: Array, out: Array) -> Outcome:
        """Play a round if there are actions, begin the episodes that are due, and observe."""
        learner, targets, expert, referee = self.learner, self.targets, self.expert, self.referee
        actions, out = borrowed(actions), borrowed(out)
        if len(actions):
            referee.take_declarations(actions)
            learner.ask(actions, referee.playing)
            targets.answer(expert.draws.kind, referee.playing, expert.model)
            if self.close_calls.are_needed:
                calls = self.close_calls
                targets.find_close_calls(referee.playing, calls.closeness, calls.plausible)
            expert.reply(referee.playing)
            learner.tell(referee.playing)
        for e in range(len(referee.starting)):
            if referee.starting[e]:
                expert_key, learner_key = referee.next_keys(e)
                pool = targets.begin(e, expert_key)
                expert.begin(e, expert_key)
                learner.begin(e, learner_key, pool)
        targets.measure(learner.counters.changed, referee.error, referee.component_error)
        outcome = referee.judge()
        learner.observe(referee.moved, out)
        return outcome

    def configure(self, e: int, options: dict[str, Any]) -> None:
        """Apply the options of `reset` to the next episode in place `e`."""
        refuse_unknown(options, ["target", "expert", "slip", "miss"], "reset")
        self.expert.draws.pin(e, self.expert_options.changed(options, self.settings.domain.habits))
        if options.get("target") is not None:
            self.targets.pin(e, options["target"])

    def reset(self, mask: Array, options: dict[str, Any] | None, out: Array) -> Outcome:
        """Begin new episodes under `mask`, and leave the others as they are."""
        if options:
            for e in np.flatnonzero(mask).tolist():
                self.configure(e, options)
        referee = self.referee
        playing, starting = referee.playing & ~mask, referee.starting & ~mask
        referee.playing[:], referee.starting[:] = False, mask
        self.learner.counters.changed[:] = False
        outcome = self.step(np.zeros(0, np.int64), out)
        referee.playing |= playing
        referee.starting |= starting
        return outcome

    def last_round(self, e: int) -> Round | None:
        """The latest exchange, or None before the first and after a declaration."""
        if not self.learner.counters.rounds[e] or self.learner.counters.declared[e]:
            return None
        reply, truth = self.learner.latest_reply(e), self.expert.model.answers[:, e]
        last = reply.as_round(self.settings.domain)
        last.is_wrong = bool(((reply.revealed != truth) & (reply.revealed != UNSAID)).any())
        return last

    def checked(self, actions: Any) -> Array:
        """Choices that `step` can trust. Composed queries are handed to the learner."""
        if not self.settings.composes:
            return check_choices(actions, self.episodes, self.settings)
        queries, choices = split_composed(actions, self.episodes, self.action_space, self.settings)
        self.learner.beliefs.compose(queries, self.learner.counters.candidate_seed)
        return choices


def _simulated_expert(setup: Setup, exchange: Exchange, draws: ExpertDraws) -> SimulatedExpert:
    settings, model = setup.settings, ReplyModel(*exchange.shown.shape)
    errors: Errors | NoErrors = NoErrors()
    if settings.tolerant:  # `reset` may then ask for errors, even if the options do not
        answers, is_close = settings.domain.answer_count, setup.expert.noise == "close"
        errors = Errors(exchange, model, answers, settings.corrections, is_close)
    expert = ThoroughExpert if settings.corrections > 1 else SimulatedExpert
    return expert(exchange, model, draws, errors, settings.corrections)
