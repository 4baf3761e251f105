"""What the replies say of each row that has been asked about.

A reply bears on all its rows: if the glaring expert corrects the third, the first two were right.
Its likelihood is split into one *message* for each row, by belief propagation. A message is the
log odds that the reply adds to one class, the one that it *names*: the label that it gives the
row, or else the label shown. Each asked row has a *slot*, in the order of first asking.
"""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.labels.independent import IndependentRows
from pc_gym.domains.tolerant import Heard
from pc_gym.experts.estimate import ExpertEstimates, Rates
from pc_gym.experts.reply_model import Fit
from pc_gym.jit import Part, i64, kernel
from pc_gym.protocol import UNSAID, Array

# Two estimates of the expert. Hindsight shows which replies were errors, but it tends to confirm a
# habit, since the model has by then learned the labels that the habit implies. To assume an order
# wrongly costs far more than to overlook one, so the habit is taken from the more sceptical.
IN_HINDSIGHT, AT_THE_TIME = 0, 1


class Evidence(Part):
    independent: IndependentRows
    estimates: ExpertEstimates
    obeys: bool
    sizes: Array  # the numbers of replies, of slots, and of replies that have been weighed

    slots: Array  # [reply, component]
    shown: Array
    revealed: Array
    messages: Array
    fits: Array  # [reply] its corrections, and its mean fit under each habit

    slot_of: Array  # [row] its slot, or UNSAID
    rows: Array  # [slot]
    stated: Array  # [slot] the label that the latest reply to state one gave it, or UNSAID
    totals: Array  # [slot, class] the sum of the messages
    agrees: Array  # working space

    def __init__(self, settings: Settings, rows: int, classes: int) -> None:
        components = settings.domain.components
        self.independent, self.obeys = IndependentRows(components), not settings.tolerant
        self.estimates = ExpertEstimates(2, components, classes, settings.beta)
        self.sizes, self.agrees = np.zeros(3, np.int64), np.zeros(components)
        self.slots, self.shown, self.revealed = np.zeros((3, 1, components), np.int32)
        self.messages, self.fits = np.zeros((1, components)), np.zeros((1, 4))
        self.slot_of, self.stated = np.full((2, rows), UNSAID, np.int32)
        self.rows, self.totals = np.zeros(rows, np.int64), np.zeros((rows, classes))

    @property
    def replies(self) -> int:
        return int(self.sizes[0])

    @property
    def asked(self) -> Array:
        """The row in each slot."""
        return self.rows[: self.sizes[1]]

    def heard(self, reply: int) -> Heard:
        return Heard(self.rows[self.slots[reply]], self.shown[reply], self.revealed[reply])

    def record(self, query: Array, shown: Array, revealed: Array) -> None:
        if self.replies == len(self.slots):
            for name in ("slots", "shown", "revealed", "messages", "fits"):
                setattr(self, name, np.vstack([getattr(self, name)] * 2))
        self.append(query, shown, revealed)

    @kernel
    def append(self, query: Array, shown: Array, revealed: Array) -> None:
        reply = self.sizes[0]
        self.sizes[0] += 1
        for j, row in enumerate(query):
            if self.slot_of[row] == UNSAID:
                self.slot_of[row], self.rows[self.sizes[1]] = self.sizes[1], row
                self.sizes[1] += 1
            self.slots[reply, j], self.messages[reply, j] = self.slot_of[row], 0
            self.shown[reply, j], self.revealed[reply, j] = shown[j], revealed[j]
            if revealed[j] != UNSAID:
                self.stated[self.slot_of[row]] = revealed[j]

    @kernel
    def rates(self) -> Rates:
        hindsight, then = self.estimates.rates(IN_HINDSIGHT), self.estimates.rates(AT_THE_TIME)
        _, _, subtle, random, glaring = then if then.random > hindsight.random else hindsight
        errs = not self.obeys
        return Rates(hindsight.slip * errs, hindsight.miss * errs, subtle, random, glaring)

    @kernel
    def is_known(self, slot: int) -> bool:
        return bool(self.obeys and self.stated[slot] != UNSAID)

    @kernel
    def weigh(self, opinions: Array, first: int) -> None:
        """Renew the messages from reply `first` on, and then the estimate of the expert.

        `opinions[class, slot]` are the model's chances, which must not draw on a row's own replies.
        """
        for reply in range(self.sizes[2], self.sizes[0]):
            self.take_back(reply, opinions)
            for estimate in (IN_HINDSIGHT, AT_THE_TIME):
                self.estimates.update(estimate, self.mean_fit(reply))
        self.sizes[2], rates, fits = self.sizes[0], self.rates(), self.fits
        for reply in range(first, self.sizes[0]):
            self.take_back(reply, opinions)
            self.send(reply, rates)
            fits[reply, 0], _, fits[reply, 1], fits[reply, 2], fits[reply, 3] = self.mean_fit(reply)
        self.estimates.forget(IN_HINDSIGHT)
        for reply in range(self.sizes[0]):
            corrected, subtle, random, glaring = fits[reply]
            self.estimates.update(IN_HINDSIGHT, Fit(int(corrected), 0, subtle, random, glaring))

    @kernel
    def mean_fit(self, reply: int) -> Fit:
        return self.independent.mean_fit(self.agrees, self.shown[reply], self.revealed[reply])

    @kernel
    def named(self, reply: int, j: int) -> int:
        said = self.revealed[reply, j]
        label: int = i64(self.shown[reply, j] if said == UNSAID else said)
        return label

    @kernel
    def take_back(self, reply: int, opinions: Array) -> None:
        """Remove a reply's messages, and find `agrees` from all else that is known."""
        for j, slot in enumerate(self.slots[reply]):
            named, totals = self.named(reply, j), self.totals[slot]
            totals[named] -= self.messages[reply, j]
            if self.is_known(slot):
                self.agrees[j] = self.stated[slot] == named
                continue
            odds_against = 0.0
            for label in range(len(totals)):
                excess = min(totals[label] - totals[named], 200.0)
                odds_against += opinions[label, slot] * np.exp(excess) if label != named else 0.0
            self.agrees[j] = opinions[named, slot] / (opinions[named, slot] + odds_against)

    @kernel
    def send(self, reply: int, rates: Rates) -> None:
        """Add a reply's new messages."""
        agrees, estimates = self.agrees, self.estimates
        for j, slot in enumerate(self.slots[reply]):
            message = estimates.beta * (self.revealed[reply, j] != UNSAID)
            if not estimates.beta and not self.is_known(slot):
                chance, agrees[j] = agrees[j], 1
                if_so = estimates.likelihood(rates, self.mean_fit(reply))
                agrees[j] = 0
                message = np.log(if_so / estimates.likelihood(rates, self.mean_fit(reply)))
                agrees[j] = chance
            self.messages[reply, j] = message
            self.totals[slot, self.named(reply, j)] += message

    def by_class(self) -> Array:
        """[class, slot] the likelihood of each class, with the largest at 1."""
        likelihood = np.empty((self.totals.shape[1], self.sizes[1]), np.float32)
        self.write_likelihood(likelihood)
        return likelihood

    @kernel
    def write_likelihood(self, out: Array) -> None:
        for slot in range(out.shape[1]):
            totals, highest = self.totals[slot], -np.inf
            for total in totals:
                highest = max(highest, total)
            for label in range(len(totals)):
                if self.is_known(slot):
                    out[label, slot] = label == self.stated[slot]
                else:
                    out[label, slot] = np.exp(max(totals[label] - highest, -25.0))

    @kernel
    def mistake_chance(self, reply: int, opinions: Array) -> float:
        """That some label which a reply states is wrong."""
        self.take_back(reply, opinions)
        all_true = 1.0
        for j, slot in enumerate(self.slots[reply]):
            self.totals[slot, self.named(reply, j)] += self.messages[reply, j]
            all_true *= self.agrees[j] if self.revealed[reply, j] != UNSAID else 1.0
        fit = self.mean_fit(reply)
        rates, if_false = self.rates(), Fit(fit.corrected, 1, 0.0, 0.0, 0.0)
        mistaken = (1 - all_true) * self.estimates.likelihood(rates, if_false)
        return min(mistaken / self.estimates.likelihood(rates, fit), 1.0)
