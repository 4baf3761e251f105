"""The options of an environment, checked once."""

import dataclasses
import difflib
import inspect
import math
from collections.abc import Callable, Collection
from functools import cached_property
from importlib import import_module
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from pc_gym.theory import bounds

if TYPE_CHECKING:
    from pc_gym.domains.base import BaseDomain

MAX_CANDIDATES = 1024
MAX_COMMITTEE = 1024
MAX_ROUNDS = 10**12
MAX_ERROR_SAMPLE = 2000  # each episode stores these; further ones are drawn when needed

DOMAINS = {"threshold": "Thresholds", "taxonomy": "Taxonomies", "finite": "FiniteClass"}


def whole(name: str, value: Any, least: int, most: int) -> int:
    """`value`, if it is an integer in the range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ValueError(f"{name}={value!r} must be a whole number from {least:,} to {most:,}")
    return int(value)


def number(name: str, value: Any, allowed: Callable[[float], bool], wanted: str) -> float:
    """`value`, if it is a real number that `allowed` accepts."""
    if isinstance(value, bool) or not isinstance(value, Real) or not allowed(float(value)):
        raise ValueError(f"{name}={value!r} must be {wanted}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any], otherwise: str = "") -> None:
    """Refuse a value that is not among the choices."""
    if not (isinstance(value, str | None) and value in choices):
        listed = ", ".join(map(repr, choices)) + (f", or {otherwise}" if otherwise else "")
        raise ValueError(f"{name}={value!r} must be one of {listed}")


def refuse_unknown(given: Collection[str], known: Collection[str], owner: str) -> None:
    """Refuse a mistyped option, suggesting the nearest real one."""
    for name in given:
        if name not in known:
            hint = "".join(
                f" Did you mean {n!r}?" for n in difflib.get_close_matches(name, known, 1)
            )
            raise ValueError(
                f"{owner} has no option {name!r}.{hint} It takes: {', '.join(known) or 'none'}"
            )


@dataclasses.dataclass(frozen=True)
class Settings:
    """A domain and the options that every domain shares. docs/environments.md explains each."""

    domain: "BaseDomain"
    epsilon: float
    max_rounds: int
    committee_size: int
    delta: float = 0.05
    error: str = "query"
    stop: str = "oracle"
    candidates: int = 8
    proposals: Any = "random"
    repair: Any = None
    central: Any = None
    observe_committee: bool = False
    expert: Any = "glaring"

    @cached_property
    def ell(self) -> float:
        """The paper's ℓ = ln(|H|/δ)."""
        return bounds.ell(self.domain.log_size, self.delta)

    @property
    def error_sample(self) -> int:
        """How many queries first measure the true error, where it cannot be computed."""
        return min(self.queries_for_mistakes(100), MAX_ERROR_SAMPLE)

    def queries_for_mistakes(self, mistakes: int) -> int:
        """How many random queries show that many mistakes, at an error of ε."""
        return math.ceil(mistakes / (self.epsilon or self.domain.default_epsilon))

    @property
    def theorem_rounds(self) -> int:
        """Stick-with-it's 2N."""
        if self.epsilon == 0:
            raise ValueError("max_rounds='theorem' needs epsilon > 0; give a number of rounds")
        k = bounds.block_length(self.ell, self.epsilon)
        return bounds.budget(self.domain.components, self.ell, self.epsilon, k)


SHARED = tuple(field.name for field in dataclasses.fields(Settings))


def make_settings(domain: Any = "threshold", **options: Any) -> Settings:
    """Check the options of `gym.make` and fill in the domain's defaults."""
    domain = _make_domain(domain, options)
    given = {name: options[name] for name in SHARED if options.get(name) is not None}
    draft = Settings(domain, domain.default_epsilon, 0, 0)
    draft = dataclasses.replace(draft, **given)
    _check_choices(draft)
    checked = dataclasses.replace(
        draft,
        epsilon=_check_epsilon(draft),
        delta=number("delta", draft.delta, lambda d: 0 < d < 1, "between 0 and 1"),
        candidates=whole("candidates", draft.candidates, 0, MAX_CANDIDATES),
    )
    size = given.get("committee_size", domain.default_committee(checked))
    rounds = given.get("max_rounds", domain.default_max_rounds(checked))
    if isinstance(rounds, str):
        one_of("max_rounds", rounds, ["theorem"], "a whole number")
        rounds = checked.theorem_rounds
    return dataclasses.replace(
        checked,
        max_rounds=whole("max_rounds", rounds, 1, MAX_ROUNDS),
        committee_size=whole("committee_size", size, 2, MAX_COMMITTEE),
    )


def _make_domain(domain: Any, options: dict[str, Any]) -> "BaseDomain":
    from pc_gym.domains.base import BaseDomain

    if isinstance(domain, type) and issubclass(domain, BaseDomain):
        domain = domain()
    if isinstance(domain, BaseDomain):
        refuse_unknown(options, SHARED, f"The {domain.name} domain")
        domain.check_sizes()
        return domain
    one_of("domain", domain, DOMAINS, "a pc_gym.Domain")
    cls = getattr(import_module(f"pc_gym.domains.{domain}.domain"), DOMAINS[domain])
    own = tuple(inspect.signature(cls).parameters)
    refuse_unknown(options, own + SHARED, f"The {domain} domain")
    made: BaseDomain = cls(**{name: options[name] for name in own if name in options})
    return made


def _check_epsilon(draft: Settings) -> float:
    least, exact = draft.domain.smallest_epsilon, draft.domain.has_exact_recovery
    epsilon = number(
        "epsilon",
        draft.epsilon,
        lambda value: least <= value < 1 or (exact and value == 0),
        f"at least {least:g} and below 1" + (", or 0 for exact recovery" if exact else ""),
    )
    if epsilon == 0 and draft.stop == "certified":
        raise ValueError("stop='certified' needs epsilon > 0: no sample certifies exact recovery")
    return epsilon


def _check_choices(draft: Settings) -> None:
    one_of("error", draft.error, ["query", "component"])
    one_of("stop", draft.stop, ["oracle", "certified", "never"])
    named: dict[str, Collection[Any]] = {
        "proposals": ["random", "designed"],
        "repair": [None],
        "central": [None],
        "expert": draft.domain.habits,
    }
    for name, choices in named.items():
        if not callable(getattr(draft, name)):
            form = f"a function f({'view' if name == 'expert' else 'learner'}, rng)"
            one_of(name, getattr(draft, name), choices, form)
    if not isinstance(draft.observe_committee, bool | np.bool_):
        raise ValueError(f"observe_committee={draft.observe_committee!r} must be True or False")
    if draft.candidates == 0 and (draft.observe_committee or draft.proposals != "random"):
        name = "observe_committee" if draft.observe_committee else "proposals"
        raise ValueError(f"{name}={getattr(draft, name)!r} needs candidates of at least 1")
