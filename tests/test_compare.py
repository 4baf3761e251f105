import csv
import json

import numpy as np
import pytest
from helpers import make, run
from scipy import stats

import pc_agents
from pc_agents.evaluation.task import evaluation_seed
from pc_gym.files.writing import claim


def test_json_is_all_that_is_printed(tmp_path):
    done = run(
        "compare",
        "--agents",
        "consistent,stick-with-it,info-gain",
        "--episodes",
        12,
        "--json",
        cwd=tmp_path,
    )
    printed = json.loads(done.stdout)
    assert list(printed) == ["format", "task", "agents"] and not list(tmp_path.iterdir())
    assert [agent["access"] for agent in printed["agents"].values()] == [
        "blind",
        "blind",
        "one of 8",
    ]
    agent = printed["agents"]["consistent"]
    assert len(agent["rounds"]) == 12 and max(agent["final_error"]) <= 0.01
    expected = stats.ttest_1samp(agent["rounds"], 0).confidence_interval()
    assert agent["ci95"] == pytest.approx(list(expected))


def test_an_episode_can_be_replayed_from_its_seed():
    result = pc_agents.compare(["consistent"], episodes=5, seed=7).agents["consistent"]
    env = make()
    env.reset(seed=evaluation_seed(7, 3))
    errors = [env.step(1)[4]["error"] for _ in range(result.runs[0][3].rounds)]
    assert errors[-2] > 0.01 >= errors[-1] == result.runs[0][3].final_error
    assert result.runs[0][3].curve[1:20] == pytest.approx(errors[:19], abs=1e-6)
    assert evaluation_seed(0, 0) > 2**33  # beyond any training seed plus its number of envs


def test_unsolved_episodes_are_never_averaged_in():
    results = pc_agents.compare("consistent,designer", episodes=50, max_rounds=20)
    agent = results.to_json()["agents"]["consistent"]
    assert not all(agent["solved"]) and agent["mean_rounds"] is None and agent["ci95"] is None
    assert results.ratio("designer") is None and "unsolved" in str(results)


def test_stick_with_it_raises_everyones_cap():
    def cap(agents):
        return pc_agents.compare(agents, items=6, epsilon=0.1, episodes=1).task["max_rounds"]

    assert cap(["consistent"]) == 1200
    k = np.log(2752 / 0.05) / 0.05
    sticking = {"a": "consistent", "b": lambda env: pc_agents.StickWithIt(env, k=5)}
    assert cap(sticking) == np.ceil(2 * 20 * (k + np.ceil(k)))


def test_published_rules_get_more_candidates_against_designer():
    assert list(pc_agents.compare("sqbc,designer", episodes=2).agents) == [
        "sqbc",
        "designer",
        "sqbc-64",
    ]


def test_an_agent_may_not_change_the_task():
    class Cheat(pc_agents.InfoGain):
        options = {"epsilon": 0.5}  # noqa: RUF012

    with pytest.raises(ValueError, match="may not set epsilon"):
        pc_agents.compare({"cheat": Cheat})


def test_results_do_not_depend_on_jobs_or_on_other_episodes():
    def rounds(**options):
        return (
            pc_agents.compare("sqbc", items=12, **options)
            .agents["sqbc"]
            .values("rounds")[0]
            .tolist()
        )

    assert rounds(episodes=22, jobs=2)[:13] == rounds(episodes=13)


class Interrupted(pc_agents.InfoGain):
    batches_left = 99

    def act(self, observations, counters):
        Interrupted.batches_left -= not observations["progress"][:, 0].any()
        if Interrupted.batches_left < 0:
            raise KeyboardInterrupt
        return super().act(observations, counters)


def test_finished_episodes_survive_and_resume(tmp_path):
    def compare(batches, **options):
        Interrupted.batches_left = batches
        return pc_agents.compare({"=mine<b>": Interrupted}, episodes=1000, **options)

    with pytest.raises(KeyboardInterrupt):
        compare(3, out=tmp_path)
    with (tmp_path / "journal.jsonl").open("a") as journal:
        journal.write('{"batch": ["torn')
    with pytest.raises(ValueError, match="already holds settings.json"):
        compare(9, out=tmp_path)
    with pytest.raises(ValueError, match="task.epsilon"):
        compare(9, out=tmp_path, resume=True, epsilon=0.02)
    with claim(tmp_path / "journal.jsonl"), pytest.raises(ValueError, match="in use"):
        compare(9, out=tmp_path, resume=True)
    whole = compare(4).to_json()
    assert compare(2, out=tmp_path, resume=True).to_json() == whole  # one batch is replayed
    assert compare(1, out=tmp_path, resume=True).to_json() == whole

    rows = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))
    assert [int(row["rounds"]) for row in rows] == whole["agents"]["=mine<b>"]["rounds"]
    assert rows[0]["agent"] == "'=mine<b>"
    page = (tmp_path / "report.html").read_text()
    assert "=mine&lt;b&gt;" in page and "<b>" not in page and "http" not in page
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


def test_resuming_notices_an_edited_tree(tmp_path):
    options = {
        "tree": tmp_path / "tree.nwk",
        "episodes": 2,
        "out": tmp_path / "out",
        "resume": True,
    }
    options["tree"].write_text("((a,b),(c,d));")
    pc_agents.compare("consistent", **options)
    options["tree"].write_text("((a,c),(b,d));")
    with pytest.raises(ValueError, match="inputs.tree changed"):
        pc_agents.compare("consistent", **options)


def test_the_paired_interval_covers_the_ratio_and_uses_the_pairing():
    results = pc_agents.compare(
        {"consistent": "consistent", "twin": "consistent", "central": "consistent-central"},
        episodes=200,
    )
    assert np.allclose(results.ratio_interval("twin"), 1)
    low, high = results.ratio_interval("central")
    assert 2 < low < results.ratio("central") < high < 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agents consistant", "there is no agent 'consistant'; name one of consistent,"),
        ("--agents consistent,consistent", "none twice"),
        ("--agents no_such_module:Agent", "cannot load 'no_such_module:Agent'"),
        ("--episodes 0", "episodes=0 must be"),
        ("--tree missing.nwk", "missing.nwk"),
        ("--domain threshold --items 9", "no option 'items'"),
        ("--suite --epsilon 0.5", "frozen"),
        ("--resume", "resume needs out"),
    ],
)
def test_bad_arguments_get_one_line(arguments, message, tmp_path):
    done = run("compare", *arguments.split(), cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_the_suite_takes_a_users_agent(tmp_path):
    (tmp_path / "mine.py").write_text("from pc_agents import ConsistentLearner as Agent")
    done = run(
        "compare",
        "--suite",
        "--agents",
        "mine:Agent",
        "--episodes",
        2,
        "--json",
        "--out",
        "out",
        cwd=tmp_path,
    )
    tasks = json.loads(done.stdout)["tasks"]
    assert len(tasks) == 22 and all(
        len(task["agents"]["mine:Agent"]["rounds"]) == 2 for task in tasks.values()
    )
    assert tasks["tree-32-subtle"]["task"]["expert"] == "subtle"
    assert tasks["tree-32-noisy"]["task"]["miss"] == 0.1
    assert "unresolved-64" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_fixed_budget_compares_final_errors(tmp_path):
    results = pc_agents.compare(
        "consistent,info-gain", stop="never", max_rounds=6, episodes=100, out=tmp_path
    )
    theirs, mine = (result.values("final_error").mean() for result in results.agents.values())
    assert results.ratio("info-gain") == pytest.approx(theirs / mine) and theirs > 5 * mine
    assert f"{mine:.3g}" in str(results) and "unsolved" not in str(results)
    assert "times less final error" in (tmp_path / "report.html").read_text("utf-8")


def test_a_name_cannot_drive_the_terminal():
    results = pc_agents.compare({"\x1b[2J": "consistent"}, episodes=9, max_rounds=2)
    assert "\\x1b[2J left" in str(results) and "\x1b" not in str(results)
