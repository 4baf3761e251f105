"""Commands replace only their own files, and nothing that an object hands out can change it."""

import contextlib
import copy
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from helpers import RELEASED, make
from test_extension import Ranking

import pc_agents
import pc_gym
from pc_agents import claims
from pc_cli.main import main

CURATED = "((cat,dog)Pets,(frog,newt));\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.txt").write_text("cat\ndog\nfrog\nnewt\n")
    (tmp_path / "good.nwk").write_text(CURATED)
    return tmp_path


def teach(arguments, typed="q\n"):
    words = f"teach items.txt --session log.jsonl --seed 0 {arguments}".split()
    return CliRunner().invoke(main, words, input=typed)


def test_an_export_never_replaces_a_strangers_file(folder):
    done = teach("--export good.nwk")
    assert done.exit_code == 1 and "did not write it" in done.stderr
    assert (folder / "good.nwk").read_text() == CURATED and not (folder / "log.jsonl").exists()
    assert teach("--export good.nwk --overwrite").exit_code == 0
    assert (folder / "good.nwk").read_text() != CURATED


def test_an_export_is_kept_up_to_date_until_it_is_edited(folder):
    teach("--export out.nwk")
    assert teach("--export out.nwk", "n 1 2 Mine\n").exit_code == 0
    assert "Mine" in (folder / "out.nwk").read_text()
    (folder / "out.nwk").write_text(CURATED)
    assert "was edited" in teach("--export out.nwk").stderr
    assert (folder / "out.nwk").read_text() == CURATED


def test_the_draft_is_safe_after_resuming_without_it(folder):
    teach("--start good.nwk")
    assert teach("--export good.nwk", "1 3 2\n").exit_code == 1
    assert (folder / "good.nwk").read_text() == CURATED


def test_read_only_files_and_links(folder):
    teach("--export out.nwk")
    (folder / "out.nwk").chmod(0o444)
    assert "read-only" in teach("--export out.nwk --overwrite").stderr
    with pytest.raises(ValueError, match="read-only"):
        pc_gym.write_tree(pc_gym.read_tree(CURATED), "out.nwk")
    for name, pointed_to in [("link.nwk", "good.nwk"), ("dangling.nwk", "nowhere.nwk")]:
        (folder / name).symlink_to(pointed_to)
        assert teach(f"--export {name}").exit_code == 1 and (folder / name).is_symlink()
    (folder / "good.nwk").chmod(0o600)
    assert teach("--export link.nwk --overwrite").exit_code == 0
    assert (folder / "link.nwk").is_symlink() and (folder / "good.nwk").read_text() != CURATED
    assert (folder / "good.nwk").stat().st_mode & 0o777 == 0o600


def test_a_snapshot_is_written_once(folder):
    teach("", "e snapshot.nwk\nn 1 2 Later\ne good.nwk\nq\n")
    assert "Later" not in (folder / "snapshot.nwk").read_text()
    assert (folder / "good.nwk").read_text() == CURATED


def test_a_failing_export_does_not_skip_the_others(folder, monkeypatch):
    monkeypatch.setattr("pc_gym.files.export.MAX_DRAWN", 2)
    done = teach("--export tree.svg --export out.nwk", "n 1 2 A > B\n")
    assert done.exit_code == 1 and "Did not write tree.svg" in done.stdout
    assert "A > B" in (folder / "out.nwk").read_text()


def test_resuming_a_comparison_keeps_an_edited_table(folder):
    options = {"episodes": 3, "out": "out", "resume": True}
    pc_agents.compare("consistent", **options)
    (folder / "out" / "episodes.csv").write_text("my notes")
    with pytest.raises(ValueError, match="episodes.csv was edited"):
        pc_agents.compare("consistent", **options)
    assert (folder / "out" / "episodes.csv").read_text() == "my notes"


def test_reproduce_and_train_keep_other_peoples_files(folder, monkeypatch):
    monkeypatch.setattr(claims, "EXPERIMENTS", [])
    for command, name in [("reproduce", "reproduce.html"), ("train --steps 1", "policy.npz")]:
        (folder / name).write_text("mine")
        done = CliRunner().invoke(main, [*command.split(), "--out", "."])
        assert "did not write it" in done.stderr and (folder / name).read_text() == "mine"
    for _ in range(2):
        assert CliRunner().invoke(main, ["reproduce", "--out", "own"]).exit_code == 0


def test_an_export_of_release_0_1_0_is_recognised(folder):
    shutil.copy(RELEASED / "session-with-draft.jsonl", folder / "log.jsonl")
    shutil.copy(RELEASED / "session-export.nwk", folder / "out.nwk")
    (folder / "items.txt").write_text("\n".join(pc_gym.read_tree("out.nwk").items))
    assert teach("--export out.nwk", "n 1 2 Later\n").exit_code == 0
    assert "Later" in (folder / "out.nwk").read_text()


def spoil(value):
    """Change, in place, whatever can be changed."""
    if isinstance(value, np.ndarray):
        with contextlib.suppress(ValueError):
            value.flags.writeable = True
            value[...] = value[..., ::-1] * 0
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            spoil(part)
        if not isinstance(value, tuple):
            value.clear()


@pytest.mark.parametrize(
    "clone", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_tree_cannot_be_changed(clone):
    text = "((a,d)X,(b,c)Y);"
    tree, labels = clone(pc_gym.read_tree(text)), {(0, 2): "Z"}
    renamed = tree.with_labels(labels)
    tree.leaves.sort()
    spoil([tree.leaves, tree.labels, tree.order, tree.height, tree.nodes(), tree.groups(), labels])
    assert tree.to_newick() == text and renamed.to_newick() == "((a,d)Z,(b,c));"
    with pytest.raises(AttributeError):
        tree.items = ()


@pytest.mark.parametrize("domain", ["threshold", "finite", Ranking(6, 3)])
def test_what_an_episode_hands_out_cannot_change_it(domain):
    def episode(touch):
        histories = []

        def expert(view, rng):
            choice, learner = int(view.wrong[0]), view.learner
            touch([*view[:4], learner.history, learner.version_space, learner.hypothesis])
            histories.append(repr(learner.history))
            return choice

        env = gym.make("PartialCorrection-v0", domain=domain, expert=expert, stop="never")
        env.reset(seed=0)
        for action in [0, 3, 0, 1, 5, 2] * 2:
            observation = env.step(action)[0]
            histories.append(repr(observation))
            touch([observation, env.unwrapped.last_round, env.unwrapped.target])
        return histories

    assert episode(spoil) == episode(lambda value: None)


def test_results_and_the_ledger_hand_out_copies():
    results = pc_agents.compare("consistent", episodes=2)
    spoil(results.to_json())
    assert results.task["epsilon"] == 0.01
    env = make("finite", stop="never")
    env.reset(seed=0)
    ledger = pc_gym.theory.Ledger(env)
    spoil(ledger.step())
    assert ledger.step().W.sum() == pytest.approx(2)
    with pytest.raises(TypeError):
        pc_agents.ConsistentLearner.options["candidates"] = 8
