import numpy as np
import pytest
from helpers import DOMAINS, make

from pc_gym import Tree
from pc_gym.trees.drawing import outline
from pc_gym.trees.triplets import statement


@pytest.mark.parametrize("domain", DOMAINS)
def test_each_round_has_its_own_text_and_image(domain):
    texts, images = make(domain, render_mode="ansi"), make(domain, render_mode="rgb_array")
    texts.reset(seed=1), images.reset(seed=1)
    frames = [images.render()]
    for round_ in range(1, 4):
        info = texts.step(2)[4]
        images.step(2)
        assert texts.render().startswith(
            f"Round {round_}: {'accepted' if info['accepted'] else 'corrected'}"
        )
        frames.append(images.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((400, 720, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 4


def test_a_taxonomy_round_names_the_query_and_the_correction(capsys):
    env = make("taxonomy", tree="animals", render_mode="human")
    env.reset(seed=0)
    env.step(1)
    text, last = capsys.readouterr().out, env.unwrapped.last_round
    assert all(name in text for name in last.query)
    assert statement(last.component, last.answer) in text


def test_the_outline_of_a_tree():
    assert outline(Tree.from_nested(((("a", "b"), "c"), ("d", "e", "f")))) == [
        "┌─┬─┬─ a",
        "│ │ └─ b",
        "│ └─ c",
        "└─┬─ d",
        "  ├─ e",
        "  └─ f",
    ]


def test_names_stay_text():
    tree = Tree.from_nested((("\x1b[2J", "$\\frac$"), "line\nbreak"))
    env = make("taxonomy", tree=tree, render_mode="ansi").unwrapped
    env.reset(seed=0)
    env.step(0)
    assert "\x1b" not in env.render() and "line\\nbreak" in env.render()
    env.render_mode = "rgb_array"
    assert np.ptp(env.render()) > 0
