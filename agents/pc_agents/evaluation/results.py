"""The outcome of a comparison and its statistics."""

import copy
import dataclasses
import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from pc_agents.evaluation import intervals
from pc_agents.evaluation.episodes import Episode, checkpoints
from pc_agents.evaluation.roster import PUBLISHED
from pc_agents.reporting.terminal import table_text
from pc_gym.protocol import TOLERANCE, Array
from pc_gym.trees.names import printable

FORMAT = 1
BASELINE = "consistent"
PERFECT_EXPERT = {"slip": 0.0, "miss": 0.0, "corrections": 1}  # a task omits these defaults
FIELDS = "seed", "rounds", "solved", "hypothesis_changes", "final_error", "verified_at", "cost"


@dataclasses.dataclass
class Result:
    """One agent's episodes, as [training seed][episode]."""

    access: str
    runs: list[list[Episode]]

    def values(self, field: str) -> Array:
        return np.array([[getattr(episode, field) for episode in run] for run in self.runs])

    @property
    def mean_rounds(self) -> float | None:
        """None if any episode is unsolved: its rounds are only a lower bound."""
        return float(self.values("rounds").mean()) if self.values("solved").all() else None

    @property
    def ci95(self) -> list[float] | None:
        """For the mean rounds, allowing for the luck of both episodes and training seeds."""
        return None if self.mean_rounds is None else intervals.mean_interval(self.values("rounds"))

    @property
    def mean_cost(self) -> float | None:
        """Rounds plus penalties. None if any episode is unsolved."""
        return None if self.mean_rounds is None else float(self.values("cost").mean())

    def curve(self) -> tuple[Array, Array, Array, Array]:
        """Rounds, and the error's mean and quartiles. An ended episode keeps its last error."""
        episodes = [episode for run in self.runs for episode in run]
        length = max(len(episode.curve) for episode in episodes) + 1
        errors = [e.curve + [e.final_error] * (length - len(e.curve)) for e in episodes]
        low, high = np.quantile(errors, [0.25, 0.75], axis=0)
        return np.array(list(islice(checkpoints(), length))), np.mean(errors, axis=0), low, high

    def to_json(self) -> dict[str, Any]:
        fields = "rounds", "cost", "solved", "hypothesis_changes", "final_error"
        lists = {field: self.values(field).ravel().tolist() for field in fields}
        errors = self.values("final_error")
        return {
            "access": self.access,
            **lists,
            "mean_rounds": self.mean_rounds,
            "ci95": self.ci95,
            "mean_cost": self.mean_cost,
            "mean_final_error": float(errors.mean()),
            "final_error_ci95": intervals.mean_interval(errors),
        }


@dataclasses.dataclass
class Comparison:
    """What `compare` returns. Print it for the table."""

    task: dict[str, Any]
    agents: dict[str, Result]
    notes: list[str]

    @property
    def has_fixed_budget(self) -> bool:
        """Whether every episode has the same rounds, so that final errors are compared instead."""
        return bool(self.task["stop"] == "never")

    @property
    def has_penalty(self) -> bool:
        return bool(self.task["stop"] == "declared")

    @property
    def measure(self) -> str:
        """What `costs` are."""
        names = {"never": "final error", "declared": "rounds plus penalties"}
        return names.get(self.task["stop"], "expert rounds")

    @property
    def ratio_meaning(self) -> str:
        meanings = {"never": "times less final error", "declared": "times less cost"}
        return meanings.get(self.task["stop"], "times fewer rounds")

    def rows_shown(self, name: str) -> Array | None:
        """As [training seed, episode], where a query is rows: a longer one is more to read."""
        rows = self.task.get("rows_a_round")
        return rows and rows * self.agents[name].values("rounds")

    def costs(self, name: str) -> Array | None:
        """What an agent is judged on, as [training seed, episode]. None if it has no mean."""
        result = self.agents[name]
        if self.has_fixed_budget:
            return result.values("final_error")
        return None if result.mean_cost is None else result.values("cost")

    def _paired_costs(self, name: str, baseline: str) -> tuple[Array, Array] | None:
        """The baseline's costs and the agent's, if they have a ratio."""
        theirs, mine = self.costs(baseline) if baseline in self.agents else None, self.costs(name)
        if theirs is None or mine is None or not (theirs.any() and mine.any()):
            return None
        return (theirs, mine) if theirs.shape[1] == mine.shape[1] else None

    def ratio(self, name: str, baseline: str = BASELINE) -> float | None:
        """How many times fewer rounds an agent needs, or under `stop="never"` less error it has."""
        costs = self._paired_costs(name, baseline)
        return float(costs[0].mean() / costs[1].mean()) if costs else None

    def ratio_interval(self, name: str, baseline: str = BASELINE) -> tuple[float, float] | None:
        """A 95% interval that keeps episodes paired and allows for training seeds."""
        costs = self._paired_costs(name, baseline)
        return intervals.ratio_interval(*costs) if costs else None

    @property
    def best_published(self) -> str | None:
        costs = {name: self.costs(name) for name in self.agents if name in PUBLISHED}
        means = {name: values.mean() for name, values in costs.items() if values is not None}
        return min(means, key=means.__getitem__) if means else None

    @property
    def columns(self) -> list[str]:
        judged = ["mean rounds", "95% interval", "solved"]
        if self.has_fixed_budget:
            judged = ["final error", "95% interval", "within epsilon"]
        if self.has_penalty:
            judged = ["mean cost", "95% interval", "mean rounds", "ended"]
        if "rows_a_round" in self.task:
            judged.insert(-1, "rows shown")
        return ["agent", "access", *judged, "changes", "ratio"]

    def rows(self, baseline: str = BASELINE) -> list[list[str]]:
        """The table's cells under `columns`."""
        return [self._row(name, result, baseline) for name, result in self.agents.items()]

    def table(self, baseline: str = BASELINE) -> str:
        return table_text(self.columns, self.rows(baseline))

    def _row(self, name: str, result: Result, baseline: str) -> list[str]:
        costs, style = self.costs(name), ".3g" if self.has_fixed_budget else ",.1f"
        half = None if costs is None else intervals.half_width(costs)
        solved, ratio = result.values("solved"), self.ratio(name, baseline)
        lower_bound = f"> {result.values('cost').mean():,.1f}"
        rows, at_least = self.rows_shown(name), "> " * (costs is None)
        return [
            name,
            result.access,
            lower_bound if costs is None else f"{costs.mean():{style}}",
            "-" if half is None else f"± {half:{style}}",
            *[f"{result.values('rounds').mean():,.1f}"] * self.has_penalty,
            *([] if rows is None else [f"{at_least}{rows.mean():,.0f}"]),
            f"{solved.sum() * 100 // solved.size}%",
            f"{result.values('hypothesis_changes').mean():,.1f}",
            f"{ratio:.2f}x" if ratio else "-",
        ]

    def title(self) -> str:
        task, episodes = self.task, len(next(iter(self.agents.values())).runs[0])
        subject = task["domain"] + (f" of {task['items']:,} items" if "items" in task else "")
        if "rows" in task:
            subject += f" of {task['rows']:,} rows in {task['classes']} classes"
        if "rows_a_round" in task:
            subject += f", {task['rows_a_round']} a round"
        expert = " or ".join(task["expert"]) if isinstance(task["expert"], list) else task["expert"]
        shown = ("miss", "slip", "noise", "corrections", "tolerant", "penalty")
        details = "".join(f", {name}={task[name]}" for name in shown if name in task)
        return (
            f"{subject}, {task['error']} error <= {task['epsilon']:g}, {expert} expert{details}\n"
            f"stop={task['stop']}, max_rounds={task['max_rounds']:,}, {episodes:,} paired episodes"
        )

    def remarks(self) -> list[str]:
        """The notes, and whatever else a reader of the table should know."""
        remarks, rival = list(self.notes), self.best_published
        if BASELINE in self.agents:
            remarks.insert(0, f"The ratio is how many {self.ratio_meaning} than {BASELINE}.")
        for name, result in self.agents.items():
            solved, verified = result.values("solved"), result.values("verified_at")
            wrong = solved & (result.values("final_error") > self.task["epsilon"] * TOLERANCE)
            if not solved.all() and not self.has_fixed_budget:
                remarks.append(
                    f"{name} left {(~solved).sum()} of {solved.size} episodes unsolved,"
                    " so it has only a lower bound."
                )
            if wrong.any() and self.has_penalty:
                remarks.append(f"{name}: {wrong.sum()} of {solved.sum()} declarations were wrong.")
            elif wrong.any():
                remarks.append(
                    f"{name}: {wrong.sum()} of {solved.sum()} certificates were false"
                    f" (delta={self.task['delta']:g})."
                )
            if verified.any():
                remarks.append(
                    f"{name} verified a hypothesis in {(verified > 0).sum()} of"
                    f" {verified.size} episodes,"
                    f" after {verified[verified > 0].mean():,.0f} rounds on average."
                )
            if len(solved) > 1:
                remarks.append(
                    f"{name}: the interval allows for its {len(solved)} training seeds too."
                )
        if rival and "designer" in self.agents and (ratio := self.ratio("designer", rival)):
            remarks.append(
                f"designer has {ratio:.2f} {self.ratio_meaning} than the best published rule,"
                f" {rival}."
            )
        return remarks

    def to_json(self) -> dict[str, Any]:
        agents = {name: result.to_json() for name, result in self.agents.items()}
        for name, fields in agents.items():
            if (rows := self.rows_shown(name)) is not None:
                mean = float(rows.mean()) if fields["mean_rounds"] is not None else None
                fields |= {"rows_shown": rows.ravel().tolist(), "mean_rows_shown": mean}
        return {"format": FORMAT, "task": copy.deepcopy(self.task), "agents": agents}

    def records(self) -> list[dict[str, Any]]:
        """One for each episode of each agent."""
        rows, records = self.task.get("rows_a_round"), []
        for name, result in self.agents.items():
            for replica, run in enumerate(result.runs):
                for i, episode in enumerate(run):
                    who = {"agent": name, "access": result.access, "training_seed": replica}
                    values = {field: getattr(episode, field) for field in FIELDS}
                    shown = {"rows_shown": rows * episode.rounds} if rows else {}
                    records.append({**who, "episode": i, **values, **shown})
        return records

    def to_frame(self) -> Any:
        """A pandas DataFrame of those records, with a column for each option of the task."""
        return frame_of([self])

    def __str__(self) -> str:
        heading, remarks = self.title().split("\n"), self.remarks()
        return "\n".join([*map(printable, heading), self.table(), *map(printable, remarks)])


def frame_of(comparisons: Iterable[Comparison], **more: Iterable[Any]) -> Any:
    """Each keyword gives a further column, with one value for each comparison."""
    try:
        import pandas
    except ImportError:
        raise ImportError(
            "to_frame needs pandas: in the project's folder, pip install '.[frames]'"
        ) from None
    records = []
    for comparison, *values in zip(comparisons, *more.values(), strict=True):
        # A list, such as a range of rates, becomes text so that rows can be grouped by it.
        task = {k: json.dumps(v) if isinstance(v, list) else v for k, v in comparison.task.items()}
        task = {**dict(zip(more, values, strict=True)), **PERFECT_EXPERT, **task}
        records += [task | record for record in comparison.records()]
    return pandas.DataFrame(records)
