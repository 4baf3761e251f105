"""Teaching sessions with a scripted person: the questions that they take, and each step's time."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

import pc_gym
from benchmarks.cases import SEED
from benchmarks.person import Person, misplace
from pc_agents import Teaching
from pc_agents.reporting.terminal import table_text
from pc_gym import Tree

SESSIONS = 10
MOST_QUESTIONS = 1000
ERRING = {"miss": 0.1, "slip": 0.05}
COLUMNS = "session", "questions until", "median", "range", "largest error", "mark", "met"

Line = list[str]


def _line(task: str, goal: str, counts: list[int], error: float, mark: int | None) -> Line:
    """A mark is on the median, and needs every session to succeed."""
    is_met = mark is not None and np.median(counts) <= mark and error <= 0.1
    verdict = "" if mark is None else "yes" if is_met and max(counts) < MOST_QUESTIONS else "NO"
    spread = f"{min(counts)} to {max(counts)}"
    return [task, goal, f"{np.median(counts):g}", spread, f"{error:.3f}", str(mark or ""), verdict]


def _from_nothing(
    task: str, features: str | None, marks: tuple[int | None, int | None], **manner: Any
) -> Iterator[Line]:
    truth, good, certified, errors = pc_gym.read_tree("animals"), [], [], []
    for seed in range(SEED, SEED + SESSIONS):
        teaching = Teaching(truth.items, features=features, seed=seed)
        person, first_good = Person(truth, seed, **manner), None
        while not teaching.status.certified and teaching.status.rounds < MOST_QUESTIONS:
            person.reply(teaching)
            # The small sample spares measuring a tree that is plainly poor.
            if not first_good and all(
                person.error(teaching.tree, n) <= most for n, most in [(30, 0.4), (1000, 0.1)]
            ):
                first_good = teaching.status.rounds
        good.append(first_good or MOST_QUESTIONS)
        certified.append(teaching.status.rounds)
        errors.append(person.error(teaching.tree))
    yield _line(task, "error ≤ 0.1", good, max(errors), marks[0])
    yield _line(task, "certified", certified, max(errors), marks[1])


def _keeping_groups(path: Path, mark: int | None) -> Iterator[Line]:
    truth = pc_gym.read_tree(path)
    for features, manner in [(None, {}), (None, ERRING), ("names", {}), ("names", ERRING)]:
        counts = []
        for seed in range(SEED, SEED + SESSIONS):
            teaching = Teaching(misplace(truth, 5, seed)[0], keep_groups=True, features=features)
            person = Person(truth, seed, manner.get("miss", 0), manner.get("slip", 0))
            while teaching.tree != truth and teaching.status.rounds < MOST_QUESTIONS:
                person.reply(teaching)
            counts.append(teaching.status.rounds)
        task = path.name.split(".")[0] + ", names" * bool(features) + ", errors" * bool(manner)
        yield _line(task, "five are fixed", counts, 0, mark)


def count_questions(data: Path) -> bool:
    """Print the table. False if a mark is missed."""
    lines = [
        *_from_nothing("animals", None, (None, 125)),
        *_from_nothing("animals, errors", None, (None, 190), **ERRING),
        *_from_nothing("names, whole", "names", (30, 80), regroups=True),
        *_from_nothing("names, whole, errors", "names", (None, None), regroups=True, **ERRING),
    ]
    for name, mark in [("cifar100", 20), ("emoji_nature_food", None)]:
        if (path := data / f"{name}.paths.txt").exists():
            lines += _keeping_groups(path, mark)
    click.echo(table_text(COLUMNS, lines) + "\n")
    return all(line[-1] != "NO" for line in lines)


def catalogue(items: int) -> Tree:
    """Groups of five, in groups of 25 and of 125, all named."""
    order = np.random.default_rng(SEED).permutation(items).tolist()
    tree = Tree.from_heights(
        [f"item {i}" for i in order],
        [sum(i % 5**k == 0 for k in (1, 2, 3)) for i in range(1, items)],
    )
    return tree.with_labels({group: f"group {g}" for g, group in enumerate(tree.groups())})


def slowest_steps(items: int, kind: str, replies: int) -> dict[str, float]:
    """Each step's longest time with the next question, late in a session of a person who errs."""
    truth, slowest = catalogue(items), dict[str, float]()
    source = truth.items if kind == "list" else misplace(truth, 10, SEED)[0]
    person = Person(truth, SEED, 0.1, 0.05, regroups=kind == "list")
    with tempfile.TemporaryDirectory() as folder:
        log, copy = Path(folder, "log"), Path(folder, "copy")
        teaching = Teaching(source, log, keep_groups=kind == "kept", seed=SEED)

        def timed(step: str, act: Callable[[], Any]) -> None:
            began = time.perf_counter()
            result = act()
            (result if isinstance(result, Teaching) else teaching).ask()
            slowest[step] = max(slowest.get(step, 0), time.perf_counter() - began)

        for _ in range(8):  # which load the kernels
            Person(truth, SEED, slip=0.3).reply(teaching)
        for _ in range(replies):
            timed("reply", lambda: person.reply(teaching))
        shutil.copy(log, copy)
        timed("resume", lambda: Teaching(source, copy))
        for _ in range(3):
            timed("contradiction", lambda: Person(truth, SEED, slip=1).reply(teaching))
        timed("undo", teaching.undo)
        timed("undo", lambda: teaching.undo(3))
        edits: list[Callable[[], Any]] = [
            lambda: teaching.move("item 1", "item 2"),
            lambda: teaching.group(["item 3", "item 4"], "new group"),
            lambda: teaching.ask_about("item 5"),
            lambda: teaching.add("new item"),
            lambda: teaching.remove("item 6"),
            teaching.undo,
            teaching.doubtful_replies,
            teaching.doubts_of_items,
            teaching.changes,
        ]
        for act in edits:
            timed("edit", act)
        teaching.close()
    return slowest


def slowest_step(items: int, kind: str, replies: int) -> float:
    return max(slowest_steps(items, kind, replies).values())


def slowest_page(items: int, replies: int) -> float:
    """From a key press until the next question is drawn, in Chromium."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    browsing: Any = __import__("browsing")
    truth, times = catalogue(items), []
    with tempfile.TemporaryDirectory() as name, browsing.chromium() as browser:
        Path(name, "items.txt").write_text("\n".join(truth.items), "utf-8")
        with browsing.Server(Path(name), "items.txt", "--seed", SEED) as server:
            person = browsing.Page(browser, server.address)
            for _ in range(replies):
                key = "c" if person.rearrange(truth, "keys") else "a"
                times.append(person.page.evaluate(TIME_A_KEY, key) / 1000)
    return float(max(times[3:]))  # the first replies load kernels


TIME_A_KEY = """(key) => new Promise((resolve) => {
  const began = performance.now();
  const drawn = () => requestAnimationFrame(() => resolve(performance.now() - began));
  new MutationObserver(drawn).observe(document.getElementById("drawing"), { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""
