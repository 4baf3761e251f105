"""From the names users give to the agents that take part in a comparison."""

import dataclasses
import glob
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pc_agents.active_learning import LeastConfidence, Margin, QueryByCommittee
from pc_agents.choosers import SQBC, Designer, InfoGain, Interleaved, PublishedSQBC, TreeVariance
from pc_agents.evaluation.wrapping import Wrap, Wrapped, wrappers_of
from pc_agents.paper import BLIND_ONLY, CentralLearner, ConsistentLearner, StickWithIt
from pc_agents.policy_files import ALGORITHMS, SavedPolicy, find_shipped
from pc_gym.domains import registry
from pc_gym.domains.interface import Settings

Factory = Callable[[Any], Any]

POOL_RULES: dict[str, Factory] = {
    "least-confidence": LeastConfidence,
    "margin": Margin,
    "query-by-committee": QueryByCommittee,
}
BUILT_IN: dict[str, Factory] = {
    "consistent": ConsistentLearner,
    "consistent-central": CentralLearner,
    "stick-with-it": StickWithIt,
    "sqbc": SQBC,
    "sqbc-beta": PublishedSQBC,
    "tree-variance": TreeVariance,
    "interleaved": Interleaved,
    **POOL_RULES,
    "info-gain": InfoGain,
    "designer": Designer,
}
COMMITTEE_RULES = "sqbc", "sqbc-beta", "tree-variance"  # the published ones
MANY = 64  # candidates for a rule that is up against designed queries
WIDENED = {f"{name}-{MANY}": name for name in (*COMMITTEE_RULES, "info-gain")}
PUBLISHED = (
    *COMMITTEE_RULES,
    *(f"{name}-{MANY}" for name in COMMITTEE_RULES),
    "interleaved",
    *POOL_RULES,
)
# Each trained agent's algorithm, and its kind of proposals if that is not the task's.
TRAINED = {name: (name, "") for name in ALGORITHMS}
TRAINED |= {"sac": ("sac", "agent"), "ppo-designed": ("ppo", "designed")}
SHIPPED_ORIGIN = "the shipped policy"


@dataclasses.dataclass
class Entrant:
    """An agent under its name. Several factories are training seeds of one agent."""

    name: str
    factories: list[Factory]
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    origin: str = ""  # where a trained agent's policy came from
    algorithm: str = ""  # set, with no factories, while that policy is still to be found


def load_object(name: str) -> Any:
    """The object that `module:object` names. The module may lie in the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load {name!r} as module:object: {error}") from error


def defaults(settings: Settings) -> registry.Comparing:
    return registry.comparing(settings.domain.facts())


def fits(spec: Any, settings: Settings) -> bool:
    """False for a built-in agent that is made for another domain."""
    if spec == "sac":
        return settings.domain.has_continuous_queries
    return settings.domain.components_are_rows or spec not in [*POOL_RULES, *POOL_RULES.values()]


def default_names(settings: Settings) -> tuple[list[str], list[str]]:
    """Agents that finish the task in reasonable time, and notes on those left out."""
    names = [name for name in BUILT_IN if fits(name, settings)]
    notes, usual = [], defaults(settings)
    if not settings.domain.components_are_triplets:
        names.remove("interleaved")
    if not settings.tolerant:
        names.remove("sqbc-beta")
    if not usual.sticks or settings.epsilon == 0:
        names.remove("stick-with-it")
        notes.append("stick-with-it is left out for its length; name it in --agents to run it.")
    if usual.agents:
        names = list(usual.agents)
        notes.append("On a task this large the default agents are few; --agents names others.")
    elif not usual.trained:
        notes.append("ppo is left out, since it would have to be trained; name it in --agents.")
    elif not find_spec("stable_baselines3"):
        notes.append("ppo is left out: it needs the extra `train`.")
    else:
        names.append(usual.trained)
    if settings.composes:
        names = ["consistent", "designer", "sac" if fits("sac", settings) else "ppo"]
    elif not settings.candidates:
        names = [name for name in names if getattr(BUILT_IN.get(name), "options", {}) == BLIND_ONLY]
    return names, notes


def default_episodes(settings: Settings, entrants: list[Entrant]) -> int:
    slow_agents = sum(entrant.factories != [ConsistentLearner] for entrant in entrants)
    return defaults(settings).episodes(slow_agents)


def enrol(agents: Iterable[str] | Mapping[str, Any], settings: Settings) -> list[Entrant]:
    """The entrants, in order."""
    pairs = list(agents.items() if isinstance(agents, Mapping) else map(_split, agents))
    names, specs = [name for name, _ in pairs], [spec for _, spec in pairs]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"agents={names!r} must name at least one agent, and none twice")
    if "designer" in specs and settings.candidates < MANY:
        pairs += [
            (wide, wide) for wide, name in WIDENED.items() if name in specs and wide not in names
        ]
    return [entrant_for(name, spec) for name, spec in pairs]


def _split(text: str) -> tuple[str, str]:
    name, _, spec = text.strip().partition("=")
    return (name, spec) if spec and not Path(text).exists() else (text.strip(), text.strip())


def entrant_for(name: str, spec: Any) -> Entrant:
    if isinstance(spec, list | tuple):
        seeds = [entrant_for(name, one) for one in spec]
        if not seeds or any(
            needs_of(seed) != needs_of(seeds[0]) for seed in seeds if seed.factories
        ):
            raise ValueError(f"{name!r} must list at least one agent, all with the same options")
        return dataclasses.replace(seeds[0], factories=[f for s in seeds for f in s.factories])
    if not isinstance(spec, str | Path):
        return Entrant(name, [_as_factory(spec)])
    spec = str(spec)
    if spec in BUILT_IN:
        return Entrant(name, [BUILT_IN[spec]])
    if spec in TRAINED:
        import_module("pc_agents.rl")  # says at once if the extra is missing
        algorithm, proposals = TRAINED[spec]
        return Entrant(name, [], {"proposals": proposals} if proposals else {}, algorithm=algorithm)
    if spec in WIDENED:
        return Entrant(name, [BUILT_IN[WIDENED[spec]]], {"candidates": MANY})
    if paths := [spec] if Path(spec).exists() else sorted(glob.glob(spec)):  # noqa: PTH207
        return saved_entrant(name, map(Path, paths), f"the policy saved in {', '.join(paths)}")
    if ":" in spec:
        return Entrant(name, [_as_factory(load_object(spec))])
    raise ValueError(
        f"there is no agent {spec!r}; name one of {', '.join([*BUILT_IN, *WIDENED, *TRAINED])},"
        " a saved policy's folder, or module:object"
    )


def _as_factory(agent: Any) -> Factory:
    if hasattr(agent, "predict") and not inspect.isclass(agent):
        factory, wraps = partial(_ready_made, agent), wrappers_of(agent)
        return partial(Wrapped, factory, wraps) if wraps else factory
    if not callable(agent):
        raise ValueError(f"{agent!r} is no agent: give a class or function that takes the env")
    return agent  # type: ignore[no-any-return]


def _ready_made(agent: Any, env: Any) -> Any:
    return agent


def saved_entrant(name: str, folders: Iterable[Path], origin: str) -> Entrant:
    policies = [SavedPolicy.load(folder) for folder in folders]
    trained = import_module("pc_agents.rl.trained").TrainedAgent
    if any(policy.options != policies[0].options for policy in policies):
        raise ValueError(f"the policies of {name!r} were trained on different kinds of candidates")
    return Entrant(
        name, [partial(trained, policy=p) for p in policies], policies[0].options, origin
    )


def with_shipped_policy(entrant: Entrant, settings: Settings) -> Entrant:
    """The entrant with a shipped policy of its algorithm, if one suits the task."""
    shipped = find_shipped(entrant.algorithm, settings)
    if shipped is None:
        return entrant
    found = saved_entrant(entrant.name, [shipped], SHIPPED_ORIGIN)
    return dataclasses.replace(found, options={**found.options, **entrant.options})


def behind_wrappers(entrant: Entrant, wraps: Sequence[Wrap]) -> Entrant:
    if not (isinstance(wraps, list | tuple) and all(map(callable, wraps))):
        raise ValueError(f"the wrappers of {entrant.name!r} must be a list of functions f(env)")
    factories: list[Factory] = [partial(Wrapped, factory, wraps) for factory in entrant.factories]
    return dataclasses.replace(entrant, factories=factories, options=needs_of(entrant))


def needs_of(entrant: Entrant) -> dict[str, Any]:
    """The options that an agent's class asks for, as far as that is known before it is built."""
    factory = entrant.factories[0]
    return {**getattr(getattr(factory, "func", factory), "options", {}), **entrant.options}
