"""The learner's half of a round, for a batch of episodes. It never sees a target."""

from typing import Any

from pc_gym.domains.interface import Beliefs, Settings
from pc_gym.experts.exchange import Exchange
from pc_gym.jit import Part, fused, kernel
from pc_gym.protocol import Array
from pc_gym.round.certificate import Certificate
from pc_gym.round.counters import Counters
from pc_gym.round.details import Extras, NoExtras
from pc_gym.round.hooks import UserRules
from pc_gym.round.observation import Layout
from pc_gym.round.replies import Reply, ReplyLog
from pc_gym.round.tolerant_certificate import TolerantCertificate


class Learner(Part):
    """`ask` a query, `tell` it the reply, then `observe` what it now knows."""

    beliefs: Beliefs
    rules: Beliefs | UserRules  # for repair, central and proposals: the domain's own, or a user's
    exchange: Exchange
    certificate: Certificate
    counters: Counters
    logs: ReplyLogs | NoLogs
    layout: Layout
    extras: Extras | NoExtras
    has_candidates: bool

    def __init__(
        self,
        settings: Settings,
        episodes: int,
        miss_bound: Array | None = None,
        keeps_logs: bool = False,
    ) -> None:
        """A tolerant learner needs `miss_bound`, which only its certificate reads."""
        self.beliefs = settings.domain.beliefs(settings, episodes)
        self.exchange = Exchange(settings.domain.components, episodes)
        if miss_bound is None:
            self.certificate = Certificate(settings.epsilon, settings.delta, episodes)
        else:
            self.certificate = TolerantCertificate(settings.epsilon, settings.delta, miss_bound)
        self.counters = Counters(settings, self.certificate, episodes)
        self.layout, self.has_candidates = Layout(settings), settings.candidates > 0
        self.extras = NoExtras()
        if settings.observe_details or settings.composes:
            self.extras = Extras(settings, self.beliefs, self.exchange, self.counters)
        self.rules, self.logs = self.beliefs, NoLogs()
        has_hooks = any(map(callable, [settings.repair, settings.central, settings.proposals]))
        if has_hooks or keeps_logs:
            self.logs = ReplyLogs(self.beliefs, self.exchange, self.counters)
            self.rules = UserRules(settings, self.beliefs, self.logs.each)

    @fused
    def begin(self, e: int, key: int, pool: Any) -> None:
        """Forget everything in episode `e`."""
        self.counters.begin(e, key)
        self.certificate.begin(e)
        self.logs.begin(e)
        self.rules.begin(e, key, pool)

    @fused
    def ask(self, actions: Array, playing: Array) -> None:
        """Put each action's query, with the hypothesis's answers on it, in `exchange`."""
        counters = self.counters
        counters.read_actions(actions, playing)
        self.beliefs.ask(counters.slot, counters.blind_seed, playing, self.exchange.shown)

    @fused
    def tell(self, playing: Array) -> None:
        """Record the replies in `exchange`, advance the certificate and apply the updates."""
        counters, certificate, exchange = self.counters, self.certificate, self.exchange
        certificate.advance(counters.blind, exchange.accepted)
        counters.count_round(exchange.accepted, playing)
        self.logs.append(playing)
        self.beliefs.record(exchange, playing)
        counters.choose_updates(self.beliefs.contradicted)
        self.rules.repair(counters.repair_due, counters.changed)
        self.rules.central(counters.central_due, counters.changed)
        certificate.revoke(counters.changed)
        counters.count_changes()

    @fused
    def observe(self, moved: Array, out: Array) -> None:
        """Propose new candidates where `moved` is set, and write one observation a column."""
        beliefs, rows = self.beliefs, self.layout
        beliefs.write_hypothesis(out[rows.hypothesis])
        if self.has_candidates:
            self.rules.propose(self.counters.candidate_seed, moved)
            beliefs.write_candidates(
                out[rows.queries], out[rows.answers], out[rows.scores], out[rows.committee]
            )
        self.extras.write(moved, out)
        self.counters.write_progress(
            beliefs.contradicted, beliefs.estimated_error, out[rows.progress]
        )

    def latest_reply(self, e: int) -> Reply:
        return _latest_reply(self.beliefs, self.exchange, self.counters, e)


def _latest_reply(beliefs: Beliefs, exchange: Exchange, counters: Counters, e: int) -> Reply:
    shown, revealed = exchange.shown[:, e].copy(), exchange.revealed[:, e].copy()
    return Reply(counters.rounds.item(e), beliefs.query(e), shown, revealed, counters.blind.item(e))


class ReplyLogs:
    """Each episode's log."""

    def __init__(self, beliefs: Beliefs, exchange: Exchange, counters: Counters) -> None:
        self.latest = beliefs, exchange, counters
        self.each: dict[int, ReplyLog] = {}

    def begin(self, e: int) -> None:
        self.each[e] = ReplyLog()

    def append(self, playing: Array) -> None:
        for e in playing.nonzero()[0].tolist():
            self.each[e].append(_latest_reply(*self.latest, e))


class NoLogs(Part):
    """Where nobody reads the logs, a long episode should not pay for them in time or memory."""

    @kernel
    def begin(self, e: int) -> None:
        pass

    @kernel
    def append(self, playing: Array) -> None:
        pass
