"""What users stored with a release opens whole."""

import json
import shutil

import numpy as np
import pytest
from helpers import RELEASED, make

import pc_agents
import pc_gym

SECOND = RELEASED.with_name("release-0.2.0")
DECLARING = {"stop": "declared", "miss": 0.1, "observe_details": True}


@pytest.mark.parametrize(("release", "options"), [(RELEASED, {}), (SECOND, DECLARING)])
def test_a_policy_takes_the_same_actions(release, options):
    played = dict(np.load(release / "policy-play.npz"))
    actions = played.pop("actions")
    agent = pc_agents.TrainedAgent(make(**options), release / "policy")
    assert agent.predict(played)[0].tolist() == actions.tolist()


def test_a_policy_trains_on(tmp_path):
    shutil.copytree(RELEASED / "policy", tmp_path / "policy")
    policy = pc_agents.train(out=tmp_path / "policy", seed=3, steps=20_480, resume=True)
    assert policy.arrays["optimiser/0/step"] == 5 * 16


@pytest.mark.parametrize("release", [RELEASED, SECOND])
def test_results_load_whole(release):
    stored = json.loads((release / "results" / "results.json").read_text())
    loaded = pc_agents.load(release / "results").to_json()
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


def test_a_session_with_edits_opens_whole(tmp_path):
    shutil.copy(SECOND / "session.jsonl", tmp_path / "log")
    first_list = json.loads((tmp_path / "log").read_text().splitlines()[1])["items"]
    with pc_agents.Teaching(first_list, tmp_path / "log") as teaching:
        assert teaching.tree.to_newick() == (SECOND / "session-export.nwk").read_text().strip()
        assert len(teaching.replies) == 14 and teaching.group_of("juice") == "Drinks"
