"""What is timed against what, and the marks."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import cases, labels, teaching
from pc_gym import IDS

Case = Callable[[], float]
THRESHOLD, TAXONOMY, FINITE, CARTPOLE = (
    IDS["threshold"],
    IDS["taxonomy"],
    IDS["finite"],
    "CartPole-v1",
)


class Row(NamedTuple):
    work: str
    ours: Case
    peer: str = ""
    theirs: Case | None = None
    mark: float | None = None  # the least speed-up over the peer; with no peer, the most seconds
    megabytes: int | None = None  # the most memory


def steps(data: Path) -> Iterator[Row]:
    cartpole = "CartPole", partial(cases.single, CARTPOLE)
    yield Row("gym.make, thresholds", partial(cases.single, THRESHOLD), *cartpole, 1)
    for envs, mark in [(64, 2), (1024, 2), (4096, 2)]:
        ours, work = partial(cases.vector, THRESHOLD, envs), f"make_vec, {envs:,} envs"
        yield Row(work, ours, "vector CartPole", partial(cases.vector, CARTPOLE, envs), mark)
        other = mark if envs < 4096 else None
        yield Row(work, ours, "envpool", partial(cases.envpool_cartpole, envs), other)
        yield Row(work, ours, "gymnax", partial(cases.gymnax_cartpole, envs, 1), other)
        yield Row(work, ours, "gymnax, scan", partial(cases.gymnax_cartpole, envs, 100), other)
    yield Row(
        "SB3 VecEnv, 256 envs",
        partial(cases.sb3, THRESHOLD, 256),
        "SB3 CartPole",
        partial(cases.sb3, CARTPOLE, 256),
    )
    yield Row("gym.make, finite", partial(cases.single, FINITE), *cartpole)
    for items in (32, 300):
        for name, update, candidates, slowdown in [
            ("hold", 0, 0, 0),
            ("repair", 1, 0, 15),
            ("central", 2, 8, 150),
        ]:
            ours = partial(cases.single, TAXONOMY, update, items=items, candidates=candidates)
            yield Row(
                f"{items} items, {candidates} candidates, {name}",
                ours,
                *cartpole,
                1 / slowdown if slowdown and items == 32 else None,
            )
    for work, ours, slowdown in [
        ("taxonomy", partial(cases.vector, TAXONOMY, 64), 50),
        ("committee of 48", partial(cases.vector, TAXONOMY, 64, committee_size=48), 260),
        ("finite", partial(cases.vector, FINITE, 64), 10),
    ]:
        # Each case runs in a subprocess, where the default is one thread.
        yield Row(f"make_vec, 64 envs, {work}", partial(ours, threads=2), *cartpole, 1 / slowdown)
        yield Row("the same on one thread", partial(ours, threads=1), *cartpole)
    for domain in ("taxonomy", "finite"):
        yield Row(f"SB3 VecEnv, 16 envs, {domain}", partial(cases.sb3, IDS[domain], 16, threads=2))


def tolerance(data: Path) -> Iterator[Row]:
    """A step with an expert who errs, beside the same step with a learner that obeys."""
    for work, case in {
        "gym.make, thresholds": partial(cases.single, THRESHOLD),
        "make_vec, 1,024 envs": partial(cases.vector, THRESHOLD, 1024),
        "SB3 VecEnv, 256 envs": partial(cases.sb3, THRESHOLD, 256),
        "gym.make, finite": partial(cases.single, FINITE),
        "32 items, repair": partial(cases.single, TAXONOMY, 1, candidates=0),
        "32 items, central": partial(cases.single, TAXONOMY, 2),
        "32 items, designed": partial(cases.single, TAXONOMY, 2, proposals="designed"),
        "300 items, central": partial(cases.single, TAXONOMY, 2, items=300),
    }.items():
        yield Row(f"tolerant: {work}", partial(case, miss=0.1, slip=0.05), "obeying", case, 0.5)


def agents(data: Path) -> Iterator[Row]:
    for domain, episodes, rounds in [
        ("threshold", 1000, 800),
        ("finite", 4, 400),
        ("taxonomy", 2, 50),
    ]:
        for agent in (
            "consistent",
            "consistent-central",
            "stick-with-it",
            "sqbc",
            "tree-variance",
            "info-gain",
            "designer",
            "ppo",
        ):
            if (domain, agent) != ("finite", "ppo"):  # none is shipped
                length = 4400 if agent == "stick-with-it" else rounds
                yield Row(
                    f"{agent}, {domain}",
                    partial(cases.agent_round, agent, length, domain=domain, episodes=episodes),
                )


def scale(data: Path) -> Iterator[Row]:
    for items, mark in [(500, 0.2), (5000, 1)]:
        yield Row(
            f"designer's slowest round, {items:,} items",
            partial(cases.slowest_design, 150, items=items),
            mark=mark,
        )
    if (bantu := data / "bantu.nwk").exists():
        ours = partial(
            cases.slowest_design, 150, tree=bantu, features=data / "bantu.features.csv.gz"
        )
        yield Row("designer's slowest round, bantu with features", ours)
    if (languages := data / "austronesian.nwk").exists():
        ours, theirs = (
            partial(cases.repair, str(languages), 5000, tralda) for tralda in (False, True)
        )
        yield Row("one repair, 1,274 items", ours, "tralda BUILD", theirs, 100)
    if (mammals := data / "mammals.nwk").exists():
        yield Row(
            "consistent, mammals (4,510)",
            partial(cases.whole_episode, str(mammals)),
            mark=180,
            megabytes=1000,
        )
    yield Row(
        "consistent, random tree of 10,000",
        partial(cases.whole_episode, items=10_000),
        mark=600,
        megabytes=2000,
    )
    yield Row(
        "consistent, caterpillar of 10,000",
        partial(cases.whole_episode, caterpillar=10_000),
        mark=600,
        megabytes=2000,
    )


def label_rounds(data: Path) -> Iterator[Row]:
    """Each side plays as many rounds as `designer` needs, or 300 on the large pool."""
    for pool, rounds, mark in [("iris", 10, None), ("digits", 25, 0.01), ("large", 300, 0.2)]:
        ours, theirs = (partial(f, pool, rounds) for f in (labels.our_round, labels.peer_round))
        yield Row(f"designer's round, {pool}", ours, "scikit-activeml", theirs, mark and 10)
        yield Row(f"its slowest, {pool}", partial(ours, np.max), mark=mark, megabytes=1000)
        yield Row(f"tolerant, {pool}", partial(ours, miss=0.1, slip=0.05), "obeying", ours, 0.5)
    yield Row("gym.make, digits", partial(cases.single, IDS["labels"]))
    yield Row(
        "make_vec, 16 envs, synthetic", partial(cases.vector, IDS["labels"], 16, data="synthetic")
    )


def teaching_steps(data: Path) -> Iterator[Row]:
    for kind, replies in [("list", 500), ("draft", 200), ("kept", 80)]:
        ours = partial(teaching.slowest_step, 500, kind, replies)
        yield Row(f"slowest step of teaching 500 items, {kind}", ours, mark=1)
    for items, mark in [(100, 0.3), (500, 1), (2000, None)]:
        ours = partial(teaching.slowest_page, items, 30)
        yield Row(f"slowest next question on the page, {items:,} items", ours, mark=mark)


def commands(data: Path) -> Iterator[Row]:
    yield Row("pc-gym --help", partial(cases.command, "--help"))
    for domain, env_id in IDS.items():
        code = f"import gymnasium; e = gymnasium.make('pc_gym:{env_id}'); e.reset()"
        mark = None if domain == "labels" else 1.5  # which loads scikit-learn
        yield Row(f"first reset, {domain}", partial(cases.command, "-c", code), mark=mark)
        code += "; [e.step(action) for action in range(27)]"
        yield Row(
            f"cold compilation, {domain}", partial(cases.command, "-c", code, cold=True), mark=30
        )
    stock = f"from stable_baselines3 import PPO; PPO('MlpPolicy', '{CARTPOLE}').learn(30_000)"
    yield Row(
        "pc-gym train",
        partial(cases.command, "train"),
        "PPO, 30,000 CartPole steps",
        partial(cases.command, "-c", stock),
        1,
    )
    yield Row("pc-gym compare", partial(cases.command, "compare", cold=True), mark=120)
    yield Row("compare --items 100", partial(cases.command, "compare", "--items", "100"), mark=40)
    yield Row("pc-gym reproduce", partial(cases.command, "reproduce", cold=True), mark=60)
    for suffix in (".txt", ".csv", ".xlsx", ".json", ".md", ".nwk"):
        yield Row(f"read 6,000 items, {suffix}", partial(cases.reading, suffix, 6000), mark=1)
    yield Row("pc-gym inspect animals", partial(cases.command, "inspect", "animals"))


GROUPS = {
    "steps": steps,
    "tolerance": tolerance,
    "agents": agents,
    "scale": scale,
    "labels": label_rounds,
    "teaching": teaching_steps,
    "commands": commands,
}
