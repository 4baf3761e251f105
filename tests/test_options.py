"""Bad options get an error that names the value and what is allowed."""

import numpy as np
import pytest
from helpers import make

import pc_gym


@pytest.mark.parametrize(
    ("domain", "options", "message"),
    [
        ("threshold", {"epsilom": 0.1}, "no option 'epsilom'. Did you mean 'epsilon'"),
        ("threshold", {"items": 5}, "no option 'items'"),
        ("threshold", {"epsilon": 0}, "epsilon=0 must be at least 1e-05"),
        ("threshold", {"epsilon": float("nan")}, "epsilon=nan"),
        ("threshold", {"delta": 1}, "delta=1 must be between 0 and 1"),
        ("threshold", {"candidates": 10**9}, "candidates=1000000000 must be .* to 1,024"),
        ("threshold", {"candidates": True}, "candidates=True"),
        ("threshold", {"components": 0}, "components=0"),
        ("threshold", {"stop": "soon"}, "stop='soon' must be one of 'oracle'"),
        ("threshold", {"max_rounds": "lemma"}, "max_rounds='lemma'"),
        ("threshold", {"max_rounds": 0}, "max_rounds=0"),
        ("threshold", {"expert": "adversarial"}, "expert='adversarial' must be one of"),
        ("threshold", {"repair": "lazy"}, "repair='lazy'"),
        ("threshold", {"target": 1.5}, "target=1.5 must be a threshold from 0 to 1"),
        ("threshold", {"mu": "normal"}, "mu='normal'"),
        ("threshold", {"mu": ([[0.5, 2]], [1])}, r"points in \[0, 1\]"),
        ("threshold", {"mu": ([[0.5]], [1, 1])}, "must be 1 numbers"),
        ("threshold", {"mu": ([[0.5]], [1]), "components": 2}, "have 1 points"),
        ("threshold", {"candidates": 0, "proposals": "designed"}, "needs candidates"),
        ("taxonomy", {"items": 10**7}, "items=10000000 must be .* to 10,000"),
        ("taxonomy", {"query_size": 11}, "query_size=11 must be .* from 3 to 10"),
        ("taxonomy", {"items": 5, "query_size": 6}, "query_size=6 must be .* from 3 to 5"),
        ("taxonomy", {"epsilon": 1e-9}, "at least 0.001 and below 1, or 0"),
        ("taxonomy", {"epsilon": 0, "stop": "certified"}, "needs epsilon > 0"),
        ("taxonomy", {"epsilon": 0, "max_rounds": "theorem"}, "needs epsilon > 0"),
        ("taxonomy", {"expert": "largest"}, "expert='largest'"),
        ("taxonomy", {"tree": "animals", "items": 10}, "the tree has 43"),
        ("taxonomy", {"tree": []}, "at least one tree"),
    ],
)
def test_bad_options(domain, options, message):
    with pytest.raises(ValueError, match=message):
        make(domain, **options)


def test_reset_options():
    env = make()
    env.reset(seed=0, options={"target": 0.3})
    assert env.unwrapped.target == 0.3
    env.reset()
    assert env.unwrapped.target != 0.3
    with pytest.raises(ValueError, match="Did you mean 'target'"):
        env.reset(options={"targt": 0.3})
    with pytest.raises(ValueError, match="target=-1"):
        env.reset(options={"target": -1})


def test_numpy_numbers_are_numbers():
    settings = make(epsilon=np.float32(0.125), candidates=np.int64(2)).unwrapped.settings
    assert (settings.epsilon, settings.candidates) == (0.125, 2)


def test_action_spells_out_slot_and_update():
    assert divmod(pc_gym.action(5, pc_gym.Update.CENTRAL), 3) == (5, 2)
    with pytest.raises(ValueError, match="3 is not a valid Update"):
        pc_gym.action(0, 3)
