"""Counter-based random numbers.

In each episode the expert has one key and the learner another. Each use of chance has its own
stream derived from one of them, so that drawing more of one thing never shifts another. Keys are
non-negative 63-bit integers.
"""

import numpy as np

from pc_gym.jit import i64, kernel
from pc_gym.protocol import Array

TARGET, EXPERT, ERROR_SAMPLE, MORE_SAMPLES = 0, 4, 7, 8  # from the expert's key
EXPERT_DRAW, ERRORS = 9, 10
START, BLIND_DRAWS, CANDIDATES, REPAIRS, COMMITTEE = 1, 2, 3, 5, 6  # from the learner's


@kernel
def scramble(counter: int) -> int:
    """The output of SplitMix64 at a position, less its lowest bit."""
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits: int = i64((z ^ (z >> np.uint64(31))) >> np.uint64(1))
    return bits


@kernel
def derive(key: int, number: int) -> int:
    """The key of a numbered episode or stream."""
    return scramble(scramble(key) + number)


@kernel
def unit(counter: int) -> float:
    """The number in [0, 1) at a position of a stream."""
    return (scramble(counter) >> 10) * 2.0**-53


@kernel
def uniform(stream: Array) -> float:
    """The next number in [0, 1) of a stream, which is an array holding its position."""
    stream[0] += 1
    return unit(stream[0])


@kernel
def below(stream: Array, bound: int) -> int:
    """The next integer in [0, bound) of a stream."""
    return int(uniform(stream) * bound)


@kernel
def weighted(cumulative: Array, chance: float) -> int:
    """The outcome that a uniform `chance` selects, given running totals of the weights."""
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > chance * cumulative[-1]:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def draw_different(stream: Array, bound: int, out: Array) -> None:
    """Fill each row with different integers in [0, bound), uniformly."""
    for row in out:
        taken = 0
        while taken < len(row):
            row[taken] = below(stream, bound)
            repeated = False
            for earlier in range(taken):
                repeated |= row[earlier] == row[taken]
            taken += not repeated


@kernel
def permute(stream: Array, out: Array) -> None:
    """Fill an array with 0, 1, 2 … in a random order."""
    for i in range(len(out)):
        other = below(stream, i + 1)
        out[i], out[other] = out[other], i


def make_different(numbers: Array, bound: int, seed: int) -> Array:
    """A copy in which repeats, and numbers from `bound` up, are replaced at random."""
    different, position = list[int](), stream(seed, 0)
    given = numbers.tolist()
    for number in given:
        if number in different or number >= bound:
            while number in different or number in given or number >= bound:
                number = below(position, bound)
        different.append(number)
    return np.array(different)


def stream(key: int, purpose: int) -> Array:
    """A stream for kernels."""
    return np.array([derive(key, purpose)], np.int64)


def generator(key: int, purpose: int) -> np.random.Generator:
    """A stream for NumPy code."""
    return np.random.default_rng(derive(key, purpose))
