"""A finite class, with its sets of hypotheses as bitsets."""

import numpy as np

from pc_gym import streams
from pc_gym.jit import Part, count_bits, f32, i64, kernel, loose_kernel
from pc_gym.protocol import UNSAID, Array

u64 = np.uint64


@kernel
def list_members(bits: Array, out: Array) -> int:
    """Write a bitset's members in order, and count them."""
    found = 0
    for w in range(len(bits)):
        word = bits[w]
        while word:
            out[found] = 64 * w + count_bits(~word & (word - u64(1)))
            word &= word - u64(1)
            found += 1
    return found


class Table(Part):
    answers: Array  # [hypothesis, query, component]
    cells: Array  # the same, with one row a hypothesis
    mu: Array
    cumulative: Array
    cell_weight: Array
    planes: Array  # [query and component, bit of the answer, word] the hypotheses with that bit
    popularity: Array  # [query, component, answer] how many hypotheses give it

    def __init__(self, answers: Array, answer_count: int, mu: Array) -> None:
        size, queries, components = answers.shape
        self.answers, self.cells = answers, answers.reshape(size, -1)
        self.mu, self.cumulative = mu, mu.cumsum()
        self.cell_weight = np.repeat(mu / components, components).astype(f32)
        bits = (answer_count - 1).bit_length()
        self.planes = np.zeros((queries * components, bits, -(-size // 64)), u64)
        self.popularity = np.zeros((queries, components, answer_count), np.int32)
        self.tabulate()

    @kernel
    def fill(self, bits: Array) -> None:
        """Put every hypothesis in a set."""
        for w in range(len(bits)):
            bits[w] = ~u64(0)
        bits[-1] >>= u64(-len(self.answers) % 64)

    @kernel
    def tabulate(self) -> None:
        size, queries, components = self.answers.shape
        for word in range(self.planes.shape[2]):
            for q in range(queries):
                for h in range(64 * word, min(64 * word + 64, size)):
                    for j in range(components):
                        answer = self.answers[h, q, j]
                        self.popularity[q, j, answer] += 1
                        for bit in range(self.planes.shape[1]):
                            self.planes[q * components + j, bit, word] |= u64(
                                answer >> bit & 1
                            ) << u64(h % 64)

    @kernel
    def draw_queries(self, seed: int, out: Array) -> None:
        for k in range(len(out)):
            out[k] = streams.weighted(self.cumulative, streams.unit(streams.derive(seed, k)))

    @kernel
    def keep(self, bits: Array, q: int, j: int, answer: int) -> None:
        """Remove the hypotheses that do not give this answer."""
        for bit, plane in enumerate(self.planes[q * self.answers.shape[2] + j]):
            flip = u64(0) if answer >> bit & 1 else ~u64(0)
            for w in range(len(bits)):
                bits[w] &= plane[w] ^ flip

    @kernel
    def keep_agreeing(self, bits: Array, q: int, revealed: Array) -> None:
        for j in range(len(revealed)):
            if revealed[j] != UNSAID:
                self.keep(bits, q, j, i64(revealed[j]))

    @kernel
    def answer_all(self, members: Array, q: int, answers: Array, glare: Array) -> None:
        """Fill a column for each member. A mistake glares more the more of H gets it right."""
        for m, h in enumerate(members):
            for j, answer in enumerate(self.answers[h, q]):
                answers[j, m], glare[j, m] = answer, self.popularity[q, j, answer]

    @kernel
    def count_spared(
        self, survivors: Array, q: int, answers: Array, scratch: Array, out: Array
    ) -> None:
        """For each component, the survivors that give the answer in the first column."""
        for j in range(len(answers)):
            for w in range(len(survivors)):
                scratch[w] = survivors[w]
            self.keep(scratch, q, j, i64(answers[j, 0]))
            spared = 0
            for word in scratch:
                spared += count_bits(word)
            out[j, 0] = spared

    @kernel
    def errors(self, h: int, targets: Array) -> tuple[float, float]:
        """err and err_c of a hypothesis, averaged over targets."""
        _, queries, components = self.answers.shape
        error, component_error, share = 0.0, 0.0, 1 / components
        repeats = 0
        for i, target in enumerate(targets):
            repeats += 1
            if i + 1 < len(targets) and targets[i + 1] == target:
                continue  # a committee of few survivors lists each many times
            mine, theirs = self.answers[h], self.answers[target]
            if target != h:
                for q in range(queries):
                    wrong = 0
                    for j in range(components):
                        wrong += mine[q, j] != theirs[q, j]
                    error += repeats * self.mu[q] * (wrong > 0)
                    component_error += repeats * self.mu[q] * (wrong * share)
            repeats = 0
        return min(error / len(targets), 1.0), min(component_error / len(targets), 1.0)

    @kernel
    def plurality(self, members: Array, votes: Array, out: Array) -> None:
        """The answer that most members give in each cell."""
        for cell in range(len(out)):
            votes[:], best = 0, 0
            for h in members:
                answer = self.cells[h, cell]
                votes[answer] += 1
                best = answer if votes[answer] > votes[best] else best
            out[cell] = best

    @loose_kernel
    def nearest(self, cells: Array, among: Array, stream: Array) -> int:
        """The hypothesis with the least err_c against the given answers; ties at random."""
        best, least, ties = 0, 2.0, 0
        for h in among:
            row, distance = self.cells[h], f32(0)
            for cell in range(len(cells)):
                distance += self.cell_weight[cell] * f32(row[cell] != cells[cell])
            if distance < least * (1 - 1e-5):
                least, ties = distance, 0
            if distance <= least * (1 + 1e-5):
                ties += 1
                best = h if streams.below(stream, ties) == 0 else best
        return best
