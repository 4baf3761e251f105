"""A resumed comparison never mixes the episodes of two agents."""

import importlib
import sys

import numpy as np
import pytest

import pc_agents


def resume(agent, folder):
    return pc_agents.compare({"rival": agent}, episodes=20, out=folder / "out", resume=True)


def defined(source):
    """As in a notebook, where code has no file."""
    names = {"pc_agents": pc_agents, "__name__": "notebook"}
    exec(source, names)
    return names["agent"]


def test_another_agent_under_the_same_name(tmp_path):
    first = resume("sqbc", tmp_path)
    with pytest.raises(ValueError, match="agents.rival.* changed"):
        resume("sqbc-64", tmp_path)
    assert resume("sqbc", tmp_path).to_json() == first.to_json()
    assert pc_agents.load(tmp_path / "out").to_json() == first.to_json()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("agent = lambda env: pc_agents.StickWithIt(env, k={})", "changed since"),
        ("agent = lambda env, k={}: pc_agents.StickWithIt(env, k)", "changed since"),
        ("K = {}\nagent = lambda env: pc_agents.StickWithIt(env, K)", "changed since"),
        ("K = [{}]\nagent = lambda env: pc_agents.StickWithIt(env, K[0])", "plays its saved"),
    ],
)
def test_a_changed_constant_or_global(source, message, tmp_path):
    for _ in range(2):
        resume(defined(source.format(5)), tmp_path)
    with pytest.raises(ValueError, match=message):
        resume(defined(source.format(6)), tmp_path)


def test_a_changed_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_rule", raising=False)
    (tmp_path / "my_rule.py").write_text("def k(): return 5")
    agent = defined("import my_rule\nagent = lambda env: pc_agents.StickWithIt(env, my_rule.k())")
    resume(agent, tmp_path)
    (tmp_path / "my_rule.py").write_text("def k(): return 50")
    importlib.reload(sys.modules["my_rule"])
    with pytest.raises(ValueError, match="agents.rival changed"):
        resume(agent, tmp_path)


def test_a_closure_may_hold_a_module(tmp_path):
    def factory(module):
        return lambda env: pc_agents.StickWithIt(env, int(module.sqrt(9)))

    assert resume(factory(np), tmp_path).to_json() == resume(factory(np), tmp_path).to_json()
