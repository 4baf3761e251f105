"""The label learner when a draft gives most rows a class, and a person checks them."""

import numpy as np

from pc_gym.domains.interface import Settings
from pc_gym.domains.labels import tuning
from pc_gym.domains.labels.evidence import Evidence
from pc_gym.protocol import UNSAID, Array

NO_CLASS = -1
NO_ROW = -1  # fills a place in a reply whose row or class is gone
PASSES = 2  # of weighing all the replies


def opinions(drafted: Array, classes: int, points: Array, class_points: Array | None) -> Array:
    """[class, row] the chances before any reply: by the features, times what the draft says."""
    rows, has_class = np.arange(len(drafted)), drafted != NO_CLASS
    members = np.zeros((classes, len(drafted)))
    members[drafted[has_class], rows[has_class]] = 1
    # A class without rows is one that holds only other classes.
    chances = np.where(members.any(axis=1, keepdims=True), 1.0, tuning.EMPTY_CLASS) + 0 * rows
    if points.size and has_class.any():
        from scipy.optimize import minimize_scalar  # these are slow to import
        from scipy.special import softmax

        likeness = _likeness(members, points, class_points)

        def by_features(sharpness: float) -> Array:
            sharp = softmax(sharpness * likeness + np.log(chances), axis=0)
            even = chances / chances.sum(axis=0)
            return np.asarray(sharp + tuning.UNLIKE_ITS_CLASS * (even - sharp))

        best = minimize_scalar(
            lambda sharpness: -np.log(by_features(sharpness)[members > 0]).sum(),
            bounds=(0, tuning.MOST_SHARPNESS),
            options={"xatol": 0.5},
        )
        chances = by_features(best.x)
    kept = (1 - tuning.MISPLACED) / tuning.MISPLACED * max(int(members.any(axis=1).sum()) - 1, 1)
    chances = chances * np.where(members, kept, 1)
    return np.asarray(chances / chances.sum(axis=0))


def _likeness(members: Array, points: Array, class_points: Array | None) -> Array:
    """[class, row] the cosine between a row and the sum of the class's other rows."""
    centre = points.mean(axis=0)
    points = _unit(points - centre)
    sums = members @ points
    if class_points is not None:  # a class's own name counts as one more row
        sums += _unit(class_points - centre) * class_points.any(axis=1, keepdims=True)
    dots, squares = sums @ points.T, (points**2).sum(axis=1)
    lengths = (sums**2).sum(axis=1)[:, None] + members * (squares - 2 * dots)
    return np.asarray((dots - members * squares) / np.sqrt(np.maximum(lengths, 1e-6)))


def _unit(points: Array) -> Array:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9))


def weigh_replies(settings: Settings, prior: Array, replies: list[Array]) -> Array:
    """[class, row] the chances after replies, each of which is [rows, shown, revealed]."""
    classes, rows = prior.shape
    components = settings.domain.components
    # Spare rows that are surely right fill short replies.
    spare = np.full((classes, components), 1e-9)
    spare[0] = 1
    prior, evidence = np.hstack([prior, spare]), Evidence(settings, rows + components, classes)
    for reply in replies:
        query, shown, revealed = np.zeros((3, components), np.int32)
        query += rows + np.arange(components, dtype=np.int32)
        revealed += UNSAID
        places = np.flatnonzero(reply[0] != NO_ROW)
        query[places], shown[places], revealed[places] = reply[:, places]
        evidence.record(query, shown, revealed)
    if replies:
        for _ in range(PASSES):
            evidence.weigh(np.ascontiguousarray(prior[:, evidence.asked], np.float32), 0)
        prior[:, evidence.asked] *= evidence.by_class()
    return np.asarray(prior[:, :rows] / prior[:, :rows].sum(axis=0))
