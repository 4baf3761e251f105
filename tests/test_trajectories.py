"""Seeded episodes stay as they were recorded."""

import json

import pytest
from helpers import ROOT
from trajectories import CASES, PROCESSOR_BOUND, digest


@pytest.mark.parametrize("name", [name for name in CASES if name not in PROCESSOR_BOUND])
def test_a_trajectory_is_unchanged(name):
    recorded = json.loads((ROOT / "tests" / "fixtures" / "trajectories.json").read_text())
    assert digest(name) == recorded[name]
