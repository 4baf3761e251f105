"""Turns some of an attentive expert's replies into slips and misses."""

import numpy as np

from pc_gym import streams
from pc_gym.experts.exchange import Exchange, confirm_the_rest
from pc_gym.experts.options import CLOSE_PEAK
from pc_gym.experts.reply_model import ReplyModel
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import UNSAID, Array

SLIP, MISS = 0, 1
REPAYMENT = 0.25  # of a debt in each round; more holds the average sooner, and blurs close calls
CLOSE_POWER = 3  # a slip picks a component in proportion to this power of its closeness


class CloseCalls(Part):
    """What close noise needs to know of each query. The domain fills it in."""

    are_needed: bool
    closeness: Array  # [component, episode] from 0 to 1
    plausible: Array  # [component, episode] the likeliest wrong answer

    def __init__(self, components: int, episodes: int) -> None:
        self.are_needed = episodes > 0
        self.closeness = np.zeros((components, episodes), np.float32)
        self.plausible = np.zeros((components, episodes), np.int32)


class Errors(Part):
    """Under even noise, each rate is the same on every query.

    Under close noise, a rate is multiplied by a weight that rises with the closeness of the call.
    The *debt* is the amount by which past weights exceeded 1. It lowers later ones, so that on
    average the rate is as given, whichever queries an agent asks.
    """

    exchange: Exchange
    model: ReplyModel
    most_corrections: int
    close_calls: CloseCalls
    rates: Array  # [episode, SLIP or MISS]
    debts: Array
    streams: Array  # [episode, 1]
    cumulative: Array  # working space

    def __init__(
        self,
        exchange: Exchange,
        model: ReplyModel,
        answer_count: int,
        corrections: int,
        is_close: bool,
    ) -> None:
        components, episodes = exchange.shown.shape
        self.exchange, self.model = exchange, model
        self.close_calls = CloseCalls(components, episodes if is_close else 0)
        model.answer_counts[:], self.most_corrections = answer_count, corrections
        self.rates, self.debts = np.zeros((2, episodes, 2))
        self.streams, self.cumulative = np.zeros((episodes, 1), np.int64), np.zeros(components)

    @kernel
    def begin(self, e: int, key: int, slip: float, miss: float) -> None:
        self.streams[e, 0] = streams.derive(key, streams.ERRORS)
        self.rates[e, SLIP], self.rates[e, MISS] = slip, miss
        self.debts[e, SLIP] = self.debts[e, MISS] = 0

    @kernel
    def apply(self, playing: Array) -> None:
        exchange = self.exchange
        for e in range(len(playing)):
            if not playing[e]:
                continue
            if self.happens(e, SLIP):
                self.slip(e)
                exchange.accepted[e] = False
            elif not exchange.accepted[e] and self.happens(e, MISS):
                for j in range(len(exchange.shown)):
                    exchange.revealed[j, e] = exchange.shown[j, e]
                exchange.accepted[e] = True

    @kernel
    def happens(self, e: int, kind: int) -> bool:
        rate = self.rates[e, kind]
        if self.close_calls.are_needed and rate > 0:
            weight = CLOSE_PEAK * self.how_close(e, kind) - REPAYMENT * self.debts[e, kind]
            weight = min(max(weight, 0.0), CLOSE_PEAK, (1 + rate) / (2 * rate))
            self.debts[e, kind] += weight - 1
            rate *= weight
        return bool(streams.uniform(self.streams[e]) < rate)

    @kernel
    def how_close(self, e: int, kind: int) -> float:
        """A slip needs one close call. A miss needs every mistake to be one."""
        closest, plainest_mistake = 0.0, 1.0
        for j in range(len(self.close_calls.closeness)):
            closest = max(closest, self.close_calls.closeness[j, e])
            if self.model.answers[j, e] != self.exchange.shown[j, e]:
                plainest_mistake = min(plainest_mistake, self.close_calls.closeness[j, e])
        return closest if kind == SLIP else plainest_mistake

    @kernel
    def slip(self, e: int) -> None:
        shown, revealed, stream = (
            self.exchange.shown[:, e],
            self.exchange.revealed[:, e],
            self.streams[e],
        )
        if self.close_calls.are_needed:
            total = 0.0
            for j in range(len(shown)):
                total += self.close_calls.closeness[j, e] ** CLOSE_POWER + 1e-6
                self.cumulative[j] = total
            j = streams.weighted(self.cumulative, streams.uniform(stream))
            is_shown = self.close_calls.plausible[j, e] == shown[j]
            answer = i64(self.model.answers[j, e] if is_shown else self.close_calls.plausible[j, e])
        else:
            j, answers = streams.below(stream, len(shown)), self.model.answer_counts[e]
            answer = (shown[j] + 1 + streams.below(stream, answers - 1)) % answers
        for other in range(len(shown)):
            revealed[other] = UNSAID
        revealed[j] = answer
        confirm_the_rest(shown, revealed, self.most_corrections)


class NoErrors(Part):
    """The same for a perfect expert, whose steps should cost nothing more."""

    def __init__(self) -> None:
        self.close_calls = CloseCalls(0, 0)

    @kernel
    def begin(self, e: int, key: int, slip: float, miss: float) -> None:
        pass

    @kernel
    def apply(self, playing: Array) -> None:
        pass
