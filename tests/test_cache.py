"""The cache of compiled kernels, on a copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

CODE = """
import numpy as np
from pc_gym.domains.taxonomy.query_shape import triplet_answer as answer
print(answer(*np.ones(3, np.{})), len(answer.stats.cache_hits))
"""


@pytest.fixture
def outputs(tmp_path):
    """Runs a kernel in several processes at once, in an install whose folders are not writable."""
    copy = tmp_path / "pc_gym"
    shutil.copytree(ROOT / "pc_gym", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for package in copy.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}

    def run(*kinds):
        commands = [[sys.executable, "-c", CODE.format(kind)] for kind in kinds]
        started = [
            subprocess.Popen(c, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)
            for c in commands
        ]
        return [process.communicate()[0].split() for process in started]

    return run


def test_processes_share_it(outputs):
    assert [answer for answer, _ in outputs("int32", "int64", "int32")] == ["3"] * 3
    assert outputs("int32", "int64") == [["3", "1"]] * 2


def test_a_forked_process_can_compile(tmp_path):
    code = "import os, pc_gym.jit\nif not os.fork():\n exec({!r})\nelse:\n os.wait()"
    command = [sys.executable, "-c", code.format(CODE.format("int32"))]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output(command, env=environment).split() == [b"3", b"0"]


def test_an_edit_to_a_constant_in_another_file_takes_effect(outputs, tmp_path):
    outputs("int32")
    source = tmp_path / "pc_gym" / "trees" / "tree.py"
    source.write_text(source.read_text("utf-8").replace("= range(4)", "= range(1, 5)"), "utf-8")
    assert outputs("int32") == [["4", "0"]]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_is_compiled_again(kept, outputs, tmp_path):
    outputs("int32")
    for path in (tmp_path / "cache").rglob("*answer*"):
        os.truncate(path, int(kept * path.stat().st_size))
    assert outputs("int32") + outputs("int32") == [["3", "0"], ["3", "1"]]
