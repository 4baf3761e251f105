"""What an edit tells the learner, and which earlier replies it overrules."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pc_agents.teaching.replies import Reply
from pc_agents.teaching.steps import Make, Mark, Step
from pc_gym.trees.tree import AB, Tree

ANSWERS_A_STEP = 6  # more teaches the learner an edit more firmly, and slows every later round
MOST_ANSWERS = 120
TRIES_AN_ANSWER = 12

Answer = tuple[str, str, str, int]


def implied_answers(steps: Sequence[Step], before: Tree, after: Tree, seed: int) -> list[Answer]:
    """A sample of the answers that the steps changed, or that hold their examples together."""
    rng, answers = np.random.default_rng(seed), list[Answer]()
    examples = [step for step in steps if isinstance(step, Mark) and step.apart]
    for step in examples:
        assert step.apart
        for _ in range(ANSWERS_A_STEP if len(step.items) > 1 else 0):
            a, b = (step.items[i] for i in rng.choice(len(step.items), 2, replace=False))
            answers.append((a, b, step.apart[rng.integers(len(step.apart))], AB))
    # Similar items may belong in a group that is made from a few, so it excludes none of them.
    if not any(isinstance(step, Make) for step in examples):
        moves, present = [step for step in steps if step.touched()], set(after.items)
        for move in moves[:: len(moves) // MOST_ANSWERS + 1]:
            if items := sorted(present.intersection(move.touched())):
                answers += _changed(items, before, after, rng)
    distinct = list(dict.fromkeys(answers))
    return distinct[:: len(distinct) // MOST_ANSWERS + 1]


def _changed(items: list[str], before: Tree, after: Tree, rng: np.random.Generator) -> list[Answer]:
    found, old, new = list[Answer](), before.leaves, after.leaves
    known, present = set(old), set(new)
    for _ in range(ANSWERS_A_STEP * TRIES_AN_ANSWER):
        a = items[rng.integers(len(items))]
        b, c = _near(a, new, rng), _near(a, old if a in known else new, rng)
        if len({a, b, c} & present) == 3:
            answer = after.answer(a, b, c)
            if not known.issuperset((a, b, c)) or answer != before.answer(a, b, c):
                found.append((a, b, c, answer))
        if len(found) == ANSWERS_A_STEP:
            break
    return found


def _near(item: str, leaves: list[str], rng: np.random.Generator) -> str:
    """An item at a distance that is uniform in its logarithm."""
    distance = int(len(leaves) ** rng.random()) * (1 if rng.random() < 0.5 else -1)
    return leaves[(leaves.index(item) + distance) % len(leaves)]


def overruled(
    replies: Iterable[Reply], touched: set[str], before: Tree, after: Tree
) -> Iterator[int]:
    """The numbers of the replies that the tree agreed with before a change, and not after."""
    common = set(before.items) & set(after.items)
    for reply in replies:
        if touched.intersection(reply.shown.items) and (stated := reply.stated):
            items = [item for item in stated.items if item in common]
            if len(items) >= 3:
                said, was, now = (tree.answers(items) for tree in (stated, before, after))
                if ((said == was) & (said != now)).any():
                    yield reply.number
