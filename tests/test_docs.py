"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, run

from pc_cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.stem}-{i}")
        for page in PAGES
        for i, (language, code) in enumerate(
            re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S)
        )
        if language in languages
    ]


def commands(code):
    lines = [shlex.split(line, comments=True) for line in code.splitlines()]
    return [words[1:] for words in lines if words[:1] in (["pc-gym"], ["scripts/run"])]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "docs")
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("code", blocks("console"))
def test_quick_commands_run(code, tmp_path):
    for arguments in commands(code):
        done = run(*arguments, cwd=tmp_path, input="")
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("code", blocks("sh"))
def test_long_commands_parse(code):
    for name, *arguments in commands(code):
        main.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / path if path else page).read_text("utf-8", "replace")
        assert not anchor or anchor in [
            h.lower().replace(" ", "-") for h in re.findall(r"(?m)^#+ (.+)", target)
        ]


def test_the_wheel_holds_the_data_and_the_policies(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    assert {path.name for path in (tmp_path / "site").iterdir() if "." not in path.name} == {
        "pc_gym",
        "pc_agents",
        "pc_cli",
    }
    for name in [
        "pc_gym/data/animals.nwk",
        "pc_gym/data/animals.csv",
        "pc_agents/reporting/page.html",
        "pc_cli/web/page/index.html",
        "pc_cli/web/page/main.js",
        "pc_agents/policies/taxonomy-ppo/policy.npz",
    ]:
        assert (tmp_path / "site" / name).exists()
