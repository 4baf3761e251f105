"""Designed queries: which rows to show, and in what order.

A reply stops at the first mistake that the expert meets. So a query begins with rows that are
likely to be right, whose labels then come free, and climbs to the most doubtful. Candidates differ
in how low they begin and in what else they value.
"""

from typing import NamedTuple

import numpy as np

from pc_gym import streams
from pc_gym.domains.labels import tuning
from pc_gym.domains.labels.geometry import Geometry
from pc_gym.domains.labels.logistic import inverse_root
from pc_gym.jit import f32, index, larger, loose_kernel, select
from pc_gym.protocol import Array


class Kind(NamedTuple):
    first_doubt: float  # the most that the first row should have; the limit rises to 1 at the last
    density: float  # the power of a row's density in its worth
    novelty: float  # and of how unlike it is to the rows asked so far
    spread: float  # the share of worth that a row loses for lying beside one already in the query


KINDS = (
    Kind(0.05, 1.0, 0.5, 0.7),
    Kind(0.15, 1.0, 0.5, 0.7),
    Kind(0.02, 1.0, 0.5, 0.7),
    Kind(0.05, 2.0, 0.5, 0.9),
    Kind(0.05, 0.0, 0.0, 0.7),
    Kind(0.05, 1.0, 1.5, 0.9),
    Kind(1.0, 1.0, 0.5, 0.9),
    Kind(1.0, 0.0, 0.0, 0.0),
)
_KINDS = np.array(KINDS, np.float32)
# The log of each row's worth is scattered this much in the first round, so that episodes differ,
# and in candidates beyond the kinds, which repeat them.
JITTER = 1.7
OVER_LIMIT = 0.01
NOVELTY_ROWS = 1024  # the latest asked, against which novelty is judged


def design(
    geometry: Geometry,
    chances: Array,
    doubt: Array,
    among: Array,
    asked: Array,
    stream: Array,
    out: Array,
) -> None:
    """Fill each row of `out` with a query from the rows `among`, the surest first."""
    density = geometry.graph.density
    rows = _shortlist(doubt, density, among, stream)
    whitened = unexplored(geometry, asked, rows)
    novelty = np.einsum("fr,fr->r", whitened, whitened)
    worth = np.empty((len(out), len(rows)), np.float32)
    first_scattered = len(KINDS) if len(asked) else 0
    _find_worth(_KINDS, rows, chances, density, novelty, first_scattered, stream, worth)
    coordinates = geometry.graph.coordinates.take(rows, axis=0).T.copy()
    _fill(_KINDS, np.exp(worth, out=worth), doubt[rows], coordinates, novelty, out)
    out[:] = rows[out]


def unexplored(geometry: Geometry, asked: Array, rows: Array) -> Array:
    """[feature, row] coordinates in the graph, shrunk in the directions that have been asked about.

    The product of two rows is the covariance of their logits, and a row's square is its *novelty*.
    """
    root = inverse_root(geometry.clustered.take(asked[-NOVELTY_ROWS:], axis=0) * 0.5)
    return np.asarray(root @ geometry.clustered.take(rows, axis=0).T)


def _shortlist(doubt: Array, density: Array, among: Array, stream: Array) -> Array:
    """The least sure rows, and a sample of the others."""
    size = tuning.LEAST_SURE + tuning.SAMPLED
    if len(among) <= size:
        return among
    sureness, lateness = np.empty((2, len(among)), np.float32)
    _draw_lots(doubt, density, among, stream, sureness, lateness)
    lateness[sureness.argpartition(tuning.LEAST_SURE)[: tuning.LEAST_SURE]] = -1
    return np.asarray(among[lateness.argpartition(size)[:size]])


@loose_kernel
def _draw_lots(
    doubt: Array, density: Array, among: Array, stream: Array, sureness: Array, lateness: Array
) -> None:
    """Priority sampling: the least late rows are a sample in proportion to their weights."""
    for i, row in enumerate(among):
        luck = streams.uniform(stream)
        sureness[i] = -doubt[row] * (1 + 1e-4 * luck)  # which breaks ties
        lateness[i] = luck / (min(doubt[row], tuning.ENOUGH_DOUBT) * density[row] + 1e-12)


@loose_kernel
def _find_worth(
    kinds: Array,
    rows: Array,
    chances: Array,
    density: Array,
    novelty: Array,
    first_scattered: int,
    stream: Array,
    out: Array,
) -> None:
    """[candidate, row] the log of its worth, which is most if two classes are level."""
    for i, row in enumerate(rows):
        first = second = f32(1e-12)
        for label in range(len(chances)):
            chance = chances[label, row]
            first, second = max(first, chance), max(second, min(first, chance))
        level, dense = np.log(second / first), np.log(density[row])
        novel = np.log(novelty[i] + f32(1e-12))
        for k in range(len(out)):
            _, density_power, novelty_power, _ = kinds[index(k) % index(len(kinds))]
            out[k, i] = level + density_power * dense + novelty_power * novel
            if k >= first_scattered:
                out[k, i] += JITTER * streams.uniform(stream)


@loose_kernel
def _fill(
    kinds: Array, worth: Array, doubt: Array, coordinates: Array, work: Array, out: Array
) -> None:
    """Choose rows one by one. `worth[candidate, row]` is used up."""
    components = out.shape[1]
    for k, query in enumerate(out):
        first_doubt, _, _, spread = kinds[k % len(kinds)]
        for j in range(components):
            limit = f32(first_doubt ** ((components - 1 - j) / max(components - 1, 1)))
            best, place = _worthiest(worth[k], doubt, limit, work), j
            while place and doubt[query[place - 1]] > doubt[best]:
                query[place], place = query[place - 1], place - 1
            query[place] = best
            if j + 1 < components:
                _lower_those_alike(best, spread, coordinates, work, worth[k])


@loose_kernel
def _worthiest(worth: Array, doubt: Array, limit: float, value: Array) -> int:
    """A row over the limit of doubt is taken only if those under it are worth far less."""
    for row in range(len(worth)):
        share = limit / larger(doubt[row], limit)
        value[row] = worth[row] * select(
            doubt[row] > limit, f32(OVER_LIMIT) * share * share, f32(1)
        )
    best, most = 0, value[0]
    for row in range(len(value)):
        if value[row] > most:
            best, most = row, value[row]
    return best


@loose_kernel
def _lower_those_alike(
    chosen: int, spread: float, coordinates: Array, likeness: Array, worth: Array
) -> None:
    """Likeness is the eighth power of the cosine between two rows in the graph's coordinates."""
    for row in range(len(likeness)):
        likeness[row] = 0
    for axis in range(len(coordinates)):
        its = coordinates[axis, chosen]
        for row in range(len(likeness)):
            likeness[row] += its * coordinates[axis, row]
    for row in range(len(likeness)):
        square = larger(likeness[row], f32(0)) * likeness[row]
        worth[row] *= f32(1) - spread * (square * square) * (square * square)
    worth[chosen] = -1
