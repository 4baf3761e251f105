"""The true error, from as many random queries as it takes to tell it from ε.

An episode stops at the first hypothesis that looks good, so on a small sample it would stop at
a lucky moment. The sample therefore grows whenever the verdict is close.
"""

import math
from collections.abc import Callable

from pc_gym.domains.interface import Settings

Errors = tuple[float, float]  # err and err_c

LARGEST_SAMPLE = 2000  # each episode stores its first sample; later ones are drawn when needed
CLEAR = 3.2  # standard errors from ε at which a verdict stands; fewer is faster and less sure
RESOLUTION = 0.008  # the sample stops growing once its standard error is this share of ε


def sample_size(settings: Settings) -> int:
    """How many queries each sample has."""
    return min(settings.queries_for_mistakes(100), LARGEST_SAMPLE)


def refine(settings: Settings, first: Errors, measure_another: Callable[[], Errors]) -> Errors:
    """Average the errors on a first sample with those on as many more as the verdict needs.

    Every hypothesis of an episode should meet the same samples, so that trying many hypotheses
    brings no extra luck.
    """
    epsilon, (error, component_error), samples = settings.epsilon, first, 1
    while epsilon:
        bounded = error if settings.error == "query" else component_error
        standard_error = math.sqrt(epsilon * (1 - epsilon) / (samples * sample_size(settings)))
        is_clear = abs(bounded - epsilon) > CLEAR * standard_error
        if is_clear or standard_error <= RESOLUTION * epsilon:
            break
        new_error, new_component_error = measure_another()
        samples += 1
        error += (new_error - error) / samples
        component_error += (new_component_error - component_error) / samples
    return error, component_error
