"""Disjoint sets of numbers. `link[x]` is x's parent, and a set's root is its least member."""

from pc_gym.jit import index, kernel
from pc_gym.protocol import Array


@kernel
def find(link: Array, x: int) -> int:
    """The root of x's set."""
    root: int = index(x)
    while link[root] != root:
        link[root] = link[link[root]]
        root = link[root]
    return root


@kernel
def join(link: Array, x: int, y: int) -> bool:
    """Unite two sets. False if they were one."""
    x, y = find(link, x), find(link, y)
    link[max(x, y)] = min(x, y)
    return x != y


@kernel
def join_unresolved(link: Array, unresolved: Array) -> int:
    """Wherever two items of an unresolved triplet share a set, join the third. Counts the joins."""
    joins, before = 0, -1
    while joins != before:
        before = joins
        for i in range(len(unresolved)):
            a, b = find(link, unresolved[i, 0]), find(link, unresolved[i, 1])
            c = find(link, unresolved[i, 2])
            if (a == b) | (a == c) | (b == c):
                joins += join(link, a, b) + join(link, a, c)
    return joins
