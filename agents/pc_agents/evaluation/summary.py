"""One table for several comparisons, with a row for each and a column for each agent."""

import dataclasses

from pc_agents.evaluation.intervals import half_width
from pc_agents.evaluation.results import Comparison
from pc_agents.reporting.terminal import table_text
from pc_gym.trees.names import printable


@dataclasses.dataclass
class Summary:
    tasks: dict[str, Comparison]

    @property
    def accesses(self) -> dict[str, str]:
        """Of every agent that played any task. It is empty where tasks differ in it."""
        seen: dict[str, set[str]] = {}
        for task in self.tasks.values():
            for name, result in task.agents.items():
                seen.setdefault(name, set()).add(result.access)
        return {name: kinds.pop() if len(kinds) == 1 else "" for name, kinds in seen.items()}

    @property
    def columns(self) -> list[str]:
        return [
            "task",
            *(f"{name} ({kind})" if kind else name for name, kind in self.accesses.items()),
        ]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for task in self.tasks.values() for note in task.notes))

    def rows(self) -> list[list[str]]:
        agents = self.accesses
        return [
            [name, *(_cell(task, agent) for agent in agents)] for name, task in self.tasks.items()
        ]

    def lead(self, title: str) -> str:
        tasks = self.tasks.values()
        remarks = [f"{title}: mean rounds with 95% intervals", "> marks unsolved episodes"]
        remarks += ["penalties are included"] * any(task.has_penalty for task in tasks)
        remarks += ["with stop=never it is the final error"] * any(
            t.has_fixed_budget for t in tasks
        )
        remarks += ["rows shown are in brackets"] * any("rows_a_round" in t.task for t in tasks)
        return "; ".join(remarks) + "."

    def text(self, title: str) -> str:
        table = table_text(self.columns, self.rows(), words=1)
        return "\n".join([self.lead(title), table, *map(printable, self.notes)])


def _cell(task: Comparison, name: str) -> str:
    if name not in task.agents:
        return ""
    costs, rows, style = (
        task.costs(name),
        task.rows_shown(name),
        ".3g" if task.has_fixed_budget else ",.1f",
    )
    shown = "" if rows is None else f" ({rows.mean():,.0f})"
    if costs is None:
        return f"> {task.agents[name].values('cost').mean():,.0f}{shown}"
    margin = "" if (half := half_width(costs)) is None else f" ± {half:{style}}"
    return f"{costs.mean():{style}}{margin}{shown}"
