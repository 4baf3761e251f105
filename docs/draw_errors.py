"""Measures and draws errors.png, for the results page: python docs/draw_errors.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import pc_agents
from pc_gym.palette import ACCEPTED, CORRECTED

MISSES = [0, 0.1, 0.2, 0.3]
TASKS = {
    "Thresholds": {"episodes": 2000},
    "Random trees of 32 items": {"items": 32, "episodes": 12},
}
FEEDBACK = {"one correction": (1, CORRECTED), "full feedback": ("all", ACCEPTED)}

figure = Figure(figsize=(9, 3.6), layout="constrained")
for axes, (title, task) in zip(figure.subplots(1, 2), TASKS.items(), strict=True):
    for label, (corrections, colour) in FEEDBACK.items():
        options = {"corrections": corrections, "tolerant": True, **task}
        runs = [pc_agents.compare(["designer"], miss=m, slip=m / 2, **options) for m in MISSES]
        results = [run.agents["designer"] for run in runs]
        means = np.array([result.mean_rounds for result in results], float)
        margins = np.array([result.ci95[1] for result in results]) - means
        print(title, label, means.round(1), "±", margins.round(1), flush=True)
        axes.errorbar(MISSES, means, margins, color=colour, marker="o", capsize=3, label=label)
    axes.set(title=title, xlabel="chance of a miss (a slip is half as likely)", xticks=MISSES)
    axes.set(ylabel="mean rounds of designer", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
figure.savefig(Path(__file__).with_name("errors.png"), dpi=100)
