"""The outcome of a comparison and its statistics."""

import dataclasses
from itertools import islice
from typing import Any

import numpy as np
from scipy import stats

from pc_agents.episodes import Episode, checkpoints
from pc_agents.roster import PUBLISHED
from pc_gym.protocol import TOLERANCE, Array

FORMAT = 1
BASELINE = "consistent"
COLUMNS = "agent", "access", "mean rounds", "95% interval", "solved", "changes", "ratio"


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
        """Student's interval over episodes, or over training seeds if there are several."""
        rounds = self.values("rounds")
        sample = rounds.mean(axis=1) if len(rounds) > 1 else rounds[0]
        if self.mean_rounds is None or len(sample) < 2:
            return None
        half = float(stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample))
        return [self.mean_rounds - half, self.mean_rounds + half]

    def curve(self) -> tuple[Array, Array, Array, Array]:
        """Rounds, and the error's mean and quartiles. An ended episode keeps its last error."""
        episodes = [episode for run in self.runs for episode in run]
        length = max(len(episode.curve) for episode in episodes) + 1
        errors = [e.curve + [e.final_error] * (length - len(e.curve)) for e in episodes]
        low, high = np.quantile(errors, [0.25, 0.75], axis=0)
        return np.array(list(islice(checkpoints(), length))), np.mean(errors, axis=0), low, high

    def to_json(self) -> dict[str, Any]:
        fields = "rounds", "solved", "hypothesis_changes", "final_error"
        lists = {field: self.values(field).ravel().tolist() for field in fields}
        return {"access": self.access, **lists, "mean_rounds": self.mean_rounds, "ci95": self.ci95}


@dataclasses.dataclass
class Comparison:
    """What `compare` returns. Print it for the table."""

    task: dict[str, Any]
    agents: dict[str, Result]
    notes: list[str]

    def ratio(self, name: str, baseline: str = BASELINE) -> float | None:
        """How many times fewer rounds an agent needs than the baseline."""
        theirs = self.agents[baseline].mean_rounds if baseline in self.agents else None
        mine = self.agents[name].mean_rounds
        return theirs / mine if theirs and mine else None

    def ratio_interval(self, name: str, baseline: str = BASELINE) -> tuple[float, float] | None:
        """A 95% bootstrap interval that keeps episodes paired and resamples training seeds too."""
        theirs, mine = (self.agents[key].values("rounds") for key in (baseline, name))
        if self.ratio(name, baseline) is None or mine.shape[1] < 2:
            return None
        rng = np.random.default_rng(0)

        def ratio(episodes: Array) -> float:
            above, below = (
                r[rng.integers(len(r), size=len(r))][:, episodes] for r in (theirs, mine)
            )
            return float(above.mean() / below.mean())

        episodes = np.arange(mine.shape[1])
        resampled = stats.bootstrap(
            [episodes], ratio, n_resamples=1000, batch=10, method="percentile", rng=rng
        )
        return float(resampled.confidence_interval.low), float(resampled.confidence_interval.high)

    @property
    def best_published(self) -> str | None:
        means = {
            n: r.mean_rounds for n, r in self.agents.items() if n in PUBLISHED and r.mean_rounds
        }
        return min(means, key=means.__getitem__) if means else None

    def rows(self) -> list[list[str]]:
        """The table's cells under `COLUMNS`."""
        rows = []
        for name, result in self.agents.items():
            mean, interval, ratio = result.mean_rounds, result.ci95, self.ratio(name)
            solved = result.values("solved")
            rows.append(
                [
                    name,
                    result.access,
                    f"{mean:,.1f}" if mean else f"> {result.values('rounds').mean():,.1f}",
                    f"± {(interval[1] - interval[0]) / 2:,.1f}" if interval else "-",
                    f"{solved.sum() * 100 // solved.size}%",
                    f"{result.values('hypothesis_changes').mean():,.1f}",
                    f"{ratio:.2f}x" if ratio else "-",
                ]
            )
        return rows

    def title(self) -> str:
        task, episodes = self.task, len(next(iter(self.agents.values())).runs[0])
        subject = task["domain"] + (f" of {task['items']:,} items" if "items" in task else "")
        return (
            f"{subject}, {task['error']} error <= {task['epsilon']:g}, {task['expert']} expert\n"
            f"stop={task['stop']}, max_rounds={task['max_rounds']:,}, {episodes:,} paired episodes"
        )

    def remarks(self) -> list[str]:
        """The notes, and whatever else a reader of the table should know."""
        remarks, rival = list(self.notes), self.best_published
        if BASELINE in self.agents:
            remarks.insert(0, f"The ratio is how many times fewer rounds than {BASELINE}.")
        for name, result in self.agents.items():
            solved, verified = result.values("solved"), result.values("verified_at")
            wrong = solved & (result.values("final_error") > self.task["epsilon"] * TOLERANCE)
            if not solved.all():
                remarks.append(
                    f"{name} left {(~solved).sum()} of {solved.size} episodes unsolved,"
                    " so it has only a lower bound."
                )
            if wrong.any():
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
                remarks.append(f"{name}: the interval is over its {len(solved)} training seeds.")
        if rival and "designer" in self.agents and (ratio := self.ratio("designer", rival)):
            remarks.append(
                f"designer needs {ratio:.2f}x fewer rounds than the best published rule, {rival}."
            )
        return remarks

    def to_json(self) -> dict[str, Any]:
        agents = {name: result.to_json() for name, result in self.agents.items()}
        return {"format": FORMAT, "task": self.task, "agents": agents}

    def __str__(self) -> str:
        from pc_agents.terminal import table_text

        return "\n".join([self.title(), table_text(COLUMNS, self.rows()), *self.remarks()])
