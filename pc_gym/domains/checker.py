"""Tells the author of a `pc_gym.Domain` which contract it breaks."""

import copy
from functools import partial
from typing import Any

import numpy as np

from pc_gym.domains.custom.domain import Domain
from pc_gym.domains.custom.targets import DrawnTargets
from pc_gym.domains.custom.values import Fact, same

EPISODES = 5
ROUNDS = 12


class DomainError(ValueError):
    """A domain breaks the contract that the message names."""


def check_domain(domain: Domain, seed: int = 0, target: Any = None) -> None:
    """Raise `DomainError` at the first broken contract; return quietly if none is found.

    `target` is that of the environment, if it is given one.
    """
    if not isinstance(domain, Domain):
        raise DomainError(f"{domain!r} must be an instance of a subclass of pc_gym.Domain")
    try:
        domain.check_sizes()
        rng = np.random.default_rng(seed)
        _call(domain, "draw_hypothesis", rng=rng)  # first, since `draw_target` may call it
        for _ in range(EPISODES):
            drawn = _call(domain, "draw_target", rng=rng) if target is None else target
            _check_episode(domain, drawn, rng)
        targets = DrawnTargets(domain, target)
        targets.refuse_leak("draw_hypothesis", domain.draw_hypothesis)
        targets.refuse_leak("sample", partial(domain.sample, ()))
    except DomainError:
        raise
    except ValueError as error:
        raise DomainError(str(error)) from error


def _unchanged(before: Any, after: Any) -> bool:
    if isinstance(before, list | tuple):
        return len(before) == len(after) and all(map(_unchanged, before, after, strict=True))
    return same(before, after)


def _call(domain: Domain, method: str, *arguments: Any, rng: Any = None) -> Any:
    """A method's result, after checking that it is a pure function of its arguments."""
    name, kept = f"{domain.name}.{method}", copy.deepcopy(arguments)
    results = []
    for its_rng in (copy.deepcopy(rng), rng):
        try:
            result = getattr(domain, method)(*arguments, *[its_rng] * (rng is not None))
        except Exception as error:
            raise DomainError(f"{name} raised {error!r}") from error
        try:
            results.append(np.array(result, np.float64))
        except TypeError, ValueError:
            results.append(np.array(np.nan))
        if np.isnan(results[-1]).any():
            raise DomainError(f"{name} must return a number or an array of numbers, not {result!r}")
        if not _unchanged(kept, arguments):
            raise DomainError(f"{name} must not change its arguments")
    if not same(*results):
        raise DomainError(
            f"{name} gave two results for the same input: take all randomness from rng"
        )
    return result


def _check_code(domain: Domain, kind: str, value: Any) -> None:
    code, size = np.asarray(_call(domain, f"encode_{kind}", value)), getattr(domain, f"{kind}_size")
    if code.shape != (size,) or code.min() < 0 or code.max() > 1:
        raise DomainError(
            f"{domain.name}.encode_{kind} must always return {size} numbers in [0, 1], not {code!r}"
        )


def _check_episode(domain: Domain, target: Any, rng: np.random.Generator) -> None:
    hypothesis = _call(domain, "draw_hypothesis", rng=rng)
    facts: list[Fact] = []
    for _ in range(ROUNDS):
        query = _call(domain, "draw_query", rng=rng)
        _call(domain, "answer", target, query)
        truth = domain.answers([target], [query])[0]
        _check_code(domain, "query", query)
        _check_code(domain, "hypothesis", hypothesis)
        if np.shape(_call(domain, "glare", target, query)) != (domain.components,):
            raise DomainError(f"{domain.name}.glare must return one number for each component")
        j = int(rng.integers(domain.components))
        facts.append((query, j, int(truth[j])))
        committee = [_consistent(domain, "sample", facts, rng=rng) for _ in range(3)]
        _consistent(domain, "central", committee, facts, rng=rng)
        hypothesis = _consistent(domain, "repair", hypothesis, facts, rng=rng)


def _consistent(domain: Domain, method: str, *arguments: Any, rng: np.random.Generator) -> Any:
    hypothesis = _call(domain, method, *arguments, rng=rng)
    for query, j, answer in domain.broken_facts(hypothesis, arguments[-1]):
        raise DomainError(
            f"{domain.name}.{method} must agree with every fact, but returned {hypothesis!r}, which"
            f" does not answer {answer} on component {j} of {query!r}"
        )
    return hypothesis
