"""Random pools of varied size, classes and overlap, to train agents and choose settings on.

The classes are clusters in a small hidden space, or else regions of a single cloud there. The
columns are noisy mixtures of that space. They may be skewed or cut off, and some are noise alone.
"""

import numpy as np

from pc_gym.protocol import Array

MOST_CLASSES = 10
FEWEST_ROWS = 120
ROWS_A_CLASS = 50, 250
MOST_COLUMNS = 128
GAPS = 3.8, 7.0  # between neighbouring classes, in standard deviations of a cluster
SHARE_OF_REGIONS = 0.6  # among pools of up to four classes

Rng = np.random.Generator


def draw_synthetic(rng: Rng) -> tuple[Array, Array]:
    """Features and labels."""
    classes = int(_log_uniform(rng, 2, MOST_CLASSES + 1))
    fewest, most = (classes * rows for rows in ROWS_A_CLASS)
    rows = int(_log_uniform(rng, max(fewest, FEWEST_ROWS), most))
    draw = _draw_regions if rng.random() < SHARE_OF_REGIONS and classes <= 4 else _draw_classes
    hidden, labels = draw(rng, classes, rows, int(_log_uniform(rng, 3, 13)))
    return _observe(rng, hidden), labels


def _log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _draw_classes(rng: Rng, classes: int, rows: int, dimensions: int) -> tuple[Array, Array]:
    clusters = 1 + rng.poisson(rng.choice([0, 0.5, 2]), classes)
    class_of = np.repeat(np.arange(classes), clusters)
    shares = (rng.dirichlet(np.full(classes, 8)) / clusters)[class_of]
    shares *= rng.uniform(0.3, 1, len(class_of))
    sizes = 2 + rng.multinomial(rows - 2 * len(shares), shares / shares.sum())

    offsets = rng.uniform(0.3, 1) * rng.normal(size=(len(class_of), dimensions))
    centres = rng.normal(size=(classes, dimensions))[class_of]
    centres += offsets * (clusters[class_of, None] > 1)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    gaps[class_of[:, None] == class_of] = np.inf
    centres *= rng.uniform(*GAPS) / np.quantile(gaps.min(axis=1), 0.25)

    shape = rng.uniform(0, 0.7), rng.integers(2) * rng.uniform(0, 0.8), _log_uniform(rng, 6, 60)
    points = [
        centre + _draw_cluster(rng, size, dimensions, *shape)
        for centre, size in zip(centres, sizes, strict=True)
    ]
    return np.vstack(points), np.repeat(class_of, sizes)


def _draw_regions(rng: Rng, classes: int, rows: int, dimensions: int) -> tuple[Array, Array]:
    """Flat boundaries through one cloud, which is somewhat thinner along them."""
    points = _draw_cluster(rng, rows, dimensions, 0.4, 0.0, _log_uniform(rng, 6, 60))
    directions = rng.normal(size=(classes, dimensions))
    directions -= directions.mean(axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    logits = points @ directions.T + 0.3 * rng.normal(size=classes)
    labels = (logits + _log_uniform(rng, 0.02, 0.3) * rng.normal(size=logits.shape)).argmax(axis=1)
    labels[logits.argmax(axis=0)] = np.arange(classes)  # so that no class is empty
    return points + rng.uniform(0, 0.4) * directions[labels], labels


def _draw_cluster(
    rng: Rng, size: int, dimensions: int, stretch: float, bend: float, freedom: float
) -> Array:
    """Student's t with that many degrees of freedom, stretched, bent and turned."""
    points = rng.normal(size=(size, dimensions))
    points *= np.sqrt(freedom / rng.chisquare(freedom, (size, 1)))
    widths = np.exp(stretch * rng.normal(size=dimensions))
    longest = int(widths.argmax())
    curve = bend * (points[:, longest] ** 2 - 1)
    points *= widths / np.sqrt((widths**2).mean())
    points[:, longest - 1] += curve
    return np.asarray(points @ _random_axes(rng, dimensions, dimensions))


def _random_axes(rng: Rng, dimensions: int, columns: int) -> Array:
    return np.linalg.qr(rng.normal(size=(columns, dimensions)))[0].T


def _observe(rng: Rng, hidden: Array) -> Array:
    rows, dimensions = hidden.shape
    stretched = hidden * np.exp(rng.uniform(0, 0.6) * rng.normal(size=dimensions))
    columns = int(dimensions * _log_uniform(rng, 1, 7))
    features = (stretched - stretched.mean(axis=0)) @ _random_axes(rng, dimensions, columns)
    features /= features.std(axis=0)
    noise = _log_uniform(rng, 0.03, 0.5) * np.sqrt(1 - dimensions / columns)
    features += noise * rng.normal(size=features.shape)
    useless = min(rng.binomial(columns, rng.choice([0, 0.2])), MOST_COLUMNS - columns)
    features = np.hstack([features, rng.normal(size=(rows, useless))])

    columns, style = features.shape[1], rng.choice(["plain", "skewed", "cut off"])
    if style == "skewed":
        features = np.exp(features * rng.uniform(0.05, 0.6, columns))
    if style == "cut off":
        features = np.clip(features - rng.uniform(-1.5, 1.5, columns), 0, 3)
    return np.asarray(features * np.exp(rng.normal(size=columns)))
