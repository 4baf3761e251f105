"""The options of an environment, checked once and split between the learner and the expert."""

import dataclasses
import inspect
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from pc_gym.checks import number, one_of, refuse_unknown, whole
from pc_gym.domains import registry
from pc_gym.domains.custom.domain import Domain
from pc_gym.domains.custom.targets import DrawnTargets
from pc_gym.domains.interface import BaseDomain, Problem, Settings, TargetSource
from pc_gym.experts import options as experts
from pc_gym.jit.threads import MAX_THREADS

MAX_CANDIDATES = 1024
MAX_COMMITTEE = 1024
MAX_ROUNDS = 10**12

PENALTY_IN_EPISODES = 10  # the default, as a multiple of the rounds that an episode needs
NEED_NONE = "random", "agent"  # the proposals that work without candidates

LEARNER_OPTIONS = tuple(field.name for field in dataclasses.fields(Settings))
SHARED = (*LEARNER_OPTIONS, *experts.NAMES)  # the options that every domain takes


class Setup(NamedTuple):
    """All that defines an environment. Learners and agents are given only `settings`."""

    settings: Settings
    source: TargetSource
    expert: experts.ExpertOptions

    @property
    def problem(self) -> Problem:
        return Problem(self.settings.domain, self.source)

    def option(self, name: str) -> Any:
        """The value of one of the `SHARED` options."""
        return (
            getattr(self.settings, name) if name in LEARNER_OPTIONS else self.expert.as_given(name)
        )


def make_setup(domain: Any = registry.DEFAULT, **options: Any) -> Setup:
    """From the options of `gym.make`."""
    domain, source = _make_problem(domain, options)
    expert = experts.PERFECT.changed(options, domain.habits)
    if options.get("tolerant") is None:
        options["tolerant"] = expert.can_err or options.get("beta") is not None
    settings = make_settings(domain, **options)
    if expert.can_err and not settings.tolerant:
        raise ValueError(
            "tolerant=False needs an expert who never errs: a learner that obeys every reply would"
            " be left with no hypothesis. Set slip and miss to 0, or leave out tolerant"
        )
    if settings.stop == "certified" and expert.largest_miss(settings.tolerant) == 1:
        raise ValueError("stop='certified' needs miss below 1, or no acceptance means anything")
    return Setup(settings, source, expert)


def make_settings(domain: BaseDomain, **options: Any) -> Settings:
    """Check the learner's options, and fill in the domain's defaults."""
    given = {name: options[name] for name in LEARNER_OPTIONS if options.get(name) is not None}
    if isinstance(given.get("proposals"), str) and given["proposals"] == "agent":
        domain.query_space()  # which refuses if there is none
        given.setdefault("candidates", 0)
    draft = dataclasses.replace(Settings(domain, domain.default_epsilon, 0, 0), **given)
    _check_choices(draft)
    checked = dataclasses.replace(
        draft,
        epsilon=_check_epsilon(draft),
        delta=number("delta", draft.delta, lambda d: 0 < d < 1, "between 0 and 1"),
        candidates=whole("candidates", draft.candidates, 0, MAX_CANDIDATES),
        corrections=_check_corrections(draft),
        beta=_check_beta(draft),
        threads=None if draft.threads is None else whole("threads", draft.threads, 1, MAX_THREADS),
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
        penalty=_check_penalty(checked, given.get("penalty")),
    )


def _make_problem(domain: Any, options: dict[str, Any]) -> Problem:
    if isinstance(domain, type) and issubclass(domain, Domain):
        domain = domain()
    if isinstance(domain, Domain):
        domain.check_sizes()
        refuse_unknown(options, ("target", *SHARED), f"The {domain.name} domain")
        return Problem(domain, DrawnTargets(domain, options.get("target")))
    if isinstance(domain, Problem):
        refuse_unknown(options, SHARED, f"The {domain.domain.name} domain")
        return domain
    one_of("domain", domain, registry.DOMAINS, "a pc_gym.Domain")
    build = registry.DOMAINS[domain].load_builder()
    own = tuple(inspect.signature(build).parameters)
    refuse_unknown(options, own + SHARED, f"The {domain} domain")
    problem: Problem = build(**{name: options[name] for name in own if name in options})
    return problem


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


def _check_corrections(draft: Settings) -> int:
    given: Any = draft.corrections
    if isinstance(given, str):
        one_of("corrections", given, ["all"], "a whole number")
        return draft.domain.components
    return min(whole("corrections", given, 1, MAX_ROUNDS), draft.domain.components)


def _check_penalty(draft: Settings, given: Any) -> float:
    if draft.stop != "declared":
        if given is not None:
            raise ValueError(f"penalty={given!r} needs stop='declared'")
        return 0.0
    if given is None:
        return float(f"{PENALTY_IN_EPISODES * draft.domain.typical_rounds(draft):.2g}")
    return number("penalty", given, lambda penalty: 0 <= penalty < np.inf, "a number from 0")


def _check_beta(draft: Settings) -> float | None:
    given: Any = draft.beta
    if given is None:
        return None
    if not draft.tolerant:
        raise ValueError(f"beta={given!r} weighs replies, so it needs tolerant=True")
    if isinstance(given, str) and given == "tuned":
        return draft.domain.tuned_beta
    return number("beta", given, lambda beta: 0 < beta < np.inf, "above 0, or 'tuned'")


def _check_choices(draft: Settings) -> None:
    one_of("error", draft.error, ["query", "component"])
    one_of("stop", draft.stop, ["oracle", "certified", "declared", "never"])
    named: dict[str, Collection[Any]] = {
        "proposals": ["random", "designed", "agent"],
        "repair": [None],
        "central": [None],
    }
    for name, choices in named.items():
        if not callable(getattr(draft, name)):
            one_of(name, getattr(draft, name), choices, "a function f(learner, rng)")
    for name in ("observe_committee", "observe_details", "tolerant"):
        if not isinstance(getattr(draft, name), bool | np.bool_):
            raise ValueError(f"{name}={getattr(draft, name)!r} must be True or False")
    if draft.composes and (draft.candidates != 0 or draft.observe_committee):
        raise ValueError("proposals='agent' has no candidates, and so no committee to observe")
    if draft.candidates == 0 and (draft.observe_committee or draft.proposals not in NEED_NONE):
        name = "observe_committee" if draft.observe_committee else "proposals"
        raise ValueError(f"{name}={getattr(draft, name)!r} needs candidates of at least 1")
