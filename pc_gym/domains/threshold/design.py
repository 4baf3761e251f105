"""Designed threshold queries, for a target that is uniform on an interval.

Positions here are shares of that interval. The glaring expert corrects the wrong point nearest
the hypothesis v, so only the two points around v matter to it. Its reply says whether the target
lies left of them, between them or right of them, and tells most if those are equally likely.
"""

from pc_gym.jit import kernel

NEAR = 0.001  # how close beside v a point is put, as a share of the room on that side
NO_ROOM = 0.0  # in place of the right-hand point, when v is at the top of the interval
RANDOM_AS_SUBTLE = 0.3  # the outer points tell this share as much from a random expert


@kernel
def points_around(v: float) -> tuple[float, float]:
    """The two points that come nearest to cutting the interval in three, with v between them."""
    if v > 2 / 3:
        return v * 0.5, v + (1 - v) * NEAR
    left = v * (1 - NEAR) if v < 1 / 3 else 1 / 3
    return left, (1 + left) / 2


@kernel
def position(j: int, components: int, left: float, right: float, evenness: float) -> float:
    """Where point j goes.

    At evenness 0, half the points are spread up to `left` and the others onwards from `right`.
    At evenness 1 they cut the interval in equal steps, which suits other experts.
    """
    on_the_left = components // 2
    if right == NO_ROOM:
        around_v = left * (j + 1) / components
    elif j < on_the_left:
        around_v = left * (j + 1) / on_the_left
    else:
        share_to_go = (components - j) / (components - on_the_left)
        around_v = 1 - (1 - right) * share_to_go
    return (1 - evenness) * around_v + evenness * (j + 1) / (components + 1)


@kernel
def off_centre(share: float, left: float, right: float, v: float, tried: float) -> float:
    """Move a point so that an acceptance, which keeps the piece around v, gives a new centre.

    v already suits the targets in a share `tried` around it, so the same centre would end no
    episode. `left` and `right` are the points beside v, and the others move less.
    """
    if not (0 < left < v < right < 1 and tried < right - left):
        return share
    shift = min(tried, (v - left) * (1 - NEAR), (1 - right) / 2)
    return share + shift * min(share / left, (1 - share) / (1 - right), 1.0)
