"""The theory's functions, and that the verdicts of `reproduce` can fail."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import DOMAINS, make, run
from scipy import integrate

from pc_agents import ConsistentLearner, StickWithIt, claims
from pc_agents.claims import bounds, lemmas, thresholds
from pc_agents.claims.lab import Lab
from pc_cli.main import main
from pc_gym import theory
from pc_gym.experts.simulated import SimulatedExpert
from pc_gym.round.game import Game


def test_the_papers_values():
    expected = 9.9035, 796.28, 1593, 199, 1588.28, 3177
    assert theory.for_finite_class(1000, 4, 0.1, 0.05) == pytest.approx(expected, abs=0.005)
    counts = [np.exp(theory.log_tree_count(n)) for n in range(1, 8)]
    assert counts == pytest.approx([1, 1, 4, 26, 236, 2752, 39208])
    assert theory.for_trees(32, 6, 0.05).k == 4323
    steps = [theory.thresholds.expected_step(0.5, 4, expert) for expert in ("largest", "smallest")]
    assert [*steps, theory.thresholds.random_label_step(0.5)] == pytest.approx(
        [0.1625, 0.30625, 0.125]
    )


def test_many_trees_follow_the_known_asymptote():
    n = 10_000
    expected = (n - 1) * np.log(n) - n - (n - 0.5) * np.log(2 * np.log(2) - 1) - np.log(2) / 2
    assert theory.log_tree_count(n) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("expert", ["largest", "smallest"])
def test_the_step_is_the_integral_of_the_distribution(expert):
    mean, _ = integrate.quad(theory.thresholds.chance_above, 0, 0.3, (0.3, 7, expert))
    assert theory.thresholds.expected_step(0.3, 7, expert) == pytest.approx(0.3 - mean)


def test_lemma_3_by_hand():
    weights = theory.lemma3_weights(np.array([[2.6, 0.0, 0.9, 0.5]]), np.array([1.0]), 5)
    assert weights.tolist() == [[0, 1, 0, 0]]
    weights = theory.lemma3_weights(np.array([[1.4, 0.75, 1.0, 0.85]]), np.array([1.0]), 5)
    assert weights[0] == pytest.approx([0, 0.5, 0.1, 0.4])


def test_the_ledgers_weights_are_the_chances_of_correction():
    answers = np.array([[[0, 0, 0], [0, 0, 0]], [[1, 1, 0], [0, 0, 0]]])
    env = make("finite", answers=answers, mu=[0.6, 0.4], target=1, expert="random", stop="never")
    env.reset(seed=0)
    ledger = theory.Ledger(env)
    entry = ledger.step(0)
    assert entry.w.ravel() == pytest.approx([0.3, 0.3, 0, *[0.4 / 3] * 3])
    assert entry.error == 0.6 and ledger.mass(entry.W) == pytest.approx([0.6, 0])
    with pytest.raises(ValueError, match="blind draws"):
        ledger.step(4)


def test_reproduce_passes(tmp_path):
    done = run("reproduce", "--out", tmp_path, "--json")
    printed = json.loads(done.stdout)["claims"]
    assert done.returncode == 0 and len(printed) > 70 and all(claim["holds"] for claim in printed)
    assert list(printed[0]) == ["name", "predicted", "measured", "holds"]
    page = (tmp_path / "reproduce.html").read_text()
    assert page.count("data:image/svg") == 7 and "http" not in page


def failures(experiment, effort=0.03):
    return [claim.name for claim in experiment(Lab(effort=effort)).claims if not claim.holds]


def test_a_learner_that_ignores_feedback_fails(monkeypatch):
    for agent in (ConsistentLearner, StickWithIt):
        monkeypatch.setattr(agent, "act", lambda self, seen, counters: np.zeros(len(counters), int))
    assert len(failures(bounds.main_theorem)) == 16
    assert "c = 4, largest: expected step" in failures(thresholds.next_threshold)
    assert any("against 4c" in name for name in failures(bounds.stick_with_it))
    assert len(failures(bounds.vc_heuristic)) == 6
    broken = {name.split(":")[0] for name in failures(lemmas.lemmas)}
    assert broken == {"Lemma 6", "Corollary", "Second phase", "Conclusion"}


def test_an_expert_that_reveals_every_component_fails(monkeypatch):
    def reveal_all(self, playing):
        for e in np.flatnonzero(playing):
            self.exchange.set_reply(e, self.model.answers[:, e])

    monkeypatch.setattr(SimulatedExpert, "reply", reveal_all)
    monkeypatch.setattr(Game, "is_compilable", False)
    broken = failures(thresholds.next_threshold)
    assert "c = 4, largest: expected step" in broken
    assert not any("smallest" in name for name in broken)  # that expert told all already
    assert len(failures(thresholds.lower_bounds, 0.1)) >= 12


def test_a_wrong_weight_rule_fails_and_the_command_says_so(monkeypatch):
    def evenly(before, mu, t):
        return np.repeat(mu[:, None] / before.shape[1], before.shape[1], axis=1)

    monkeypatch.setattr(theory.ledger, "lemma3_weights", evenly)
    monkeypatch.setattr(claims, "EXPERIMENTS", [lemmas.lemmas])
    done = CliRunner().invoke(main, ["reproduce", "--json"])
    failed = [claim["name"] for claim in json.loads(done.stdout)["claims"] if not claim["holds"]]
    assert done.exit_code == 1 and "Lemma 3: largest excess" in failed[0]


def test_a_verification_that_is_too_short_fails(monkeypatch):
    monkeypatch.setattr(theory.bounds, "block_length", lambda ell, epsilon: 3)
    assert "staircase: share that verify a bad hypothesis" in failures(bounds.stick_with_it)


def test_wrong_errors_fail(monkeypatch):
    """A referee that swaps the two errors, and a wrong closed form."""
    watch = Lab.watch

    def swapped(self, *arguments, **options):
        for game, state in watch(self, *arguments, **options):
            referee = game.referee
            errors = referee.error.copy(), referee.component_error.copy()
            referee.component_error[:], referee.error[:] = errors
            yield game, state
            referee.error[:], referee.component_error[:] = errors

    monkeypatch.setattr(Lab, "watch", swapped)
    monkeypatch.setattr(theory.thresholds, "error", lambda v, components: v)
    broken = failures(thresholds.errors)
    assert {f"{domain}: largest err_c / err" for domain in DOMAINS if domain != "labels"} < set(
        broken
    )
    assert "err at |v − v*| = 0.2" in broken and "err_c at |v − v*| = 0.2" not in broken


def test_tiny_threshold_errors_are_computed_and_not_clamped():
    info = make(target=np.nextafter(1, 0), components=3).reset(seed=0)[1]
    assert info["error"] / info["component_error"] == pytest.approx(3)
    env = make(target=0.0, central=lambda learner, rng: 1e-20)
    env.reset(seed=0)
    assert env.step(2)[4]["error"] / 1e-20 == pytest.approx(4)
