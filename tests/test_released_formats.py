"""What users stored with a release opens whole."""

import json
import shutil

import numpy as np
import pytest
from helpers import RELEASED, make

import pc_agents
import pc_gym


def test_a_policy_takes_the_same_actions():
    played = dict(np.load(RELEASED / "policy-play.npz"))
    actions = played.pop("actions")
    agent = pc_agents.TrainedAgent(make(), RELEASED / "policy")
    assert agent.predict(played)[0].tolist() == actions.tolist()


def test_a_policy_trains_on(tmp_path):
    shutil.copytree(RELEASED / "policy", tmp_path / "policy")
    policy = pc_agents.train(out=tmp_path / "policy", seed=3, steps=20_480, resume=True)
    assert policy.arrays["optimiser/0/step"] == 5 * 16


def test_results_load_whole():
    stored = json.loads((RELEASED / "results" / "results.json").read_text())
    loaded = pc_agents.load(RELEASED / "results").to_json()
    assert loaded["task"] == stored["task"] and list(loaded["agents"]) == list(stored["agents"])
    for name, fields in stored["agents"].items():
        for field, value in fields.items():
            assert loaded["agents"][name][field] == pytest.approx(value)


def test_results_that_were_cut_short_load_too(tmp_path):
    shutil.copy(RELEASED / "results" / "settings.json", tmp_path)
    lines = (RELEASED / "results" / "journal.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "journal.jsonl").write_text("".join(lines[:2]) + lines[2][:40])
    results = pc_agents.load(tmp_path)
    assert list(results.agents) == ["consistent", "stick-with-it"]
    assert "info-gain was stopped after 0 of 4 episodes." in str(results)
    with pytest.raises(ValueError, match="pc_agents.load still opens them"):
        pc_agents.compare("consistent", out=tmp_path, resume=True)


def test_a_session_in_the_middle_of_a_trial_goes_on(tmp_path):
    shutil.copy(RELEASED / "session-with-draft.jsonl", tmp_path / "log")
    tree = pc_gym.read_tree(RELEASED / "session-export.nwk")
    with pc_agents.Teaching(tree.items, tmp_path / "log") as teaching:
        assert teaching.tree.to_newick() == tree.to_newick() and len(teaching.replies) == 17
        # The 32 draws that were left are now each worth a little less, since a person may err.
        assert teaching.status[2:] == (4, 4 + 40, False)
        teaching.ask()
        teaching.tell("accept")
        assert teaching.status.passed == 5
