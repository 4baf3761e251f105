"""The action space, and the checks on actions: kernels check no index."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pc_gym.domains.interface import Settings
from pc_gym.jit import kernel
from pc_gym.protocol import BLIND, CENTRAL, HOLD, REPAIR, UPDATES, Array, action

NEVER = -1  # in place of the action that declares, under the other stop rules


def action_count(settings: Settings) -> int:
    return UPDATES * (settings.candidates + 1) + (settings.stop == "declared")


def declaring_action(settings: Settings) -> int:
    """A composed query is played as a first candidate, which has actions of its own."""
    slots = 2 if settings.composes else settings.candidates + 1
    return UPDATES * slots if settings.stop == "declared" else NEVER


def alternative(settings: Settings) -> int | None:
    """What a composing agent must be able to do instead of asking, to meet the stop rule."""
    blind = action(BLIND, HOLD if settings.tolerant else REPAIR)
    return {"certified": blind, "declared": declaring_action(settings)}.get(settings.stop)


def action_space(settings: Settings) -> spaces.Space[Any]:
    if not settings.composes:
        return spaces.Discrete(action_count(settings))
    queries = settings.domain.query_space()
    if alternative(settings) is None:
        return queries
    if isinstance(queries, spaces.Box):
        return spaces.Box(0, 1, (queries.shape[0] + 1,), np.float32)
    return spaces.MultiDiscrete([*queries.nvec, 2])


def check_choices(actions: Any, episodes: int, settings: Settings) -> Array:
    given, count = np.asarray(actions), action_count(settings)
    if given.shape != (episodes,) or given.dtype.kind not in "iu":
        raise ValueError(f"actions={actions!r} must be {episodes} whole numbers")
    checked = given.astype(np.int64, "C", copy=not given.flags.behaved)
    if not _all_below(checked, count):
        raise refusal(int(given[(given < 0) | (given >= count)][0]), settings)
    return checked


def refusal(given: Any, settings: Settings) -> ValueError:
    """The error for a choice outside the space."""
    last = ", or the last to declare" if settings.stop == "declared" else ""
    return ValueError(
        f"action {given!r} must be a whole number from 0 to {action_count(settings) - 1}: 3 * slot"
        f" + update, with slot from 0 to {settings.candidates} and update from 0 to 2{last}"
    )


def split_composed(
    actions: Any, episodes: int, space: Any, settings: Settings
) -> tuple[Array, Array]:
    """Each episode's query, and the choice that asks it or does the alternative."""
    given, is_box = np.asarray(actions), isinstance(space, spaces.Box)
    fits = given.shape == (episodes, *space.shape) and given.dtype.kind in (
        "fiu" if is_box else "iu"
    )
    if not (fits and ((given >= 0) & (given <= (1 if is_box else space.nvec - 1))).all()):
        raise ValueError(f"with proposals='agent' an action must be in {space}, not {actions!r}")
    choices = np.full(episodes, action(1, CENTRAL))
    if (other := alternative(settings)) is not None:
        choices[given[:, -1] > 0.5], given = other, given[:, :-1]
    return np.array(given, np.float64 if is_box else np.int64, order="C"), choices


@kernel
def _all_below(actions: Array, bound: int) -> bool:
    largest = np.uint64(0)
    for e in range(len(actions)):
        largest = max(largest, np.uint64(actions[e]))  # a negative one wraps to a huge one
    return bool(largest < np.uint64(bound))
