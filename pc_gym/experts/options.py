"""The options that describe the expert. The learner is told none of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pc_gym.checks import number, one_of

Range = tuple[float, float]

CLOSE_PEAK = 2.0  # under noise="close", the most times its average that a rate can be
UNKNOWN_MISS = 0.3  # the bound that the certificate assumes of a user's function: people's worst


class ExpertOptions(NamedTuple):
    experts: tuple[Any, ...]  # names or users' functions; one is drawn for each episode
    slip: Range
    miss: Range
    noise: str
    miss_bound: float | None

    @property
    def can_err(self) -> bool:
        return self.slip[1] > 0 or self.miss[1] > 0

    @property
    def has_function(self) -> bool:
        return any(map(callable, self.experts))

    def largest_miss(self, tolerant: bool) -> float:
        """The most that the chance of a miss can be on any query."""
        miss = self.miss[1]
        largest = min(CLOSE_PEAK * miss, (1 + miss) / 2) if self.noise == "close" else miss
        if self.miss_bound is not None:
            return max(largest, self.miss_bound)
        if tolerant and self.has_function:  # which may then accept what it likes
            return 1 - (1 - largest) * (1 - UNKNOWN_MISS)
        return largest

    def changed(self, options: Mapping[str, Any], names: Mapping[str, int]) -> ExpertOptions:
        """With those options that are given, checked. `names` are the domain's experts."""
        given = {name: options[name] for name in NAMES if options.get(name) is not None}
        if "expert" in given:
            given["experts"] = _read_experts(given.pop("expert"), names)
        for name in given.keys() & {"slip", "miss"}:
            given[name] = _read_range(name, given[name])
        if "miss_bound" in given:
            given["miss_bound"] = _read_chance("miss_bound", given["miss_bound"])
        one_of("noise", given.get("noise", self.noise), ["even", "close"])
        return self._replace(**given)

    def as_given(self, name: str) -> Any:
        """An option in the form in which a user would give it."""
        value = self.experts if name == "expert" else getattr(self, name)
        if not isinstance(value, tuple):
            return value
        is_single = len(value) == 1 or (name != "expert" and value[0] == value[1])
        return value[0] if is_single else list(value)


NAMES = ("expert", "slip", "miss", "noise", "miss_bound")
PERFECT = ExpertOptions(("glaring",), (0.0, 0.0), (0.0, 0.0), "even", None)


def _read_experts(value: Any, names: Mapping[str, int]) -> tuple[Any, ...]:
    experts = tuple(value) if isinstance(value, list | tuple) and value else (value,)
    for expert in experts:
        if not callable(expert):
            one_of("expert", expert, names, "a function f(view, rng), or a list of these")
    return experts


def _read_chance(name: str, value: Any) -> float:
    return number(name, value, lambda chance: 0 <= chance <= 1, "a chance from 0 to 1")


def _read_range(name: str, value: Any) -> Range:
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2 or _read_chance(name, ends[0]) > _read_chance(name, ends[1]):
        raise ValueError(f"{name}={value!r} must be a chance, or a range (low, high) of chances")
    return float(ends[0]), float(ends[1])
