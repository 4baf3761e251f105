"""The package's layers, read from its import statements."""

import ast
from graphlib import TopologicalSorter

from helpers import ROOT

FILES = {
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
    for root, package in [
        (ROOT, "pc_gym"),
        (ROOT / "agents", "pc_agents"),
        (ROOT / "scripts", "pc_cli"),
    ]
    for path in (root / package).rglob("*.py")
}


def imports(module):
    """Those inside functions and those for types only count too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in FILES else node.module for name in names}
    return found


def folder(module):
    return ".".join(module.split(".")[:2])


def test_no_file_is_in_an_import_cycle():
    graph = {module: imports(module) & FILES.keys() for module in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES) > 100


def test_the_folders_of_pc_gym_form_layers():
    graph = {}
    for module in FILES:
        if module.startswith("pc_gym."):
            used = set(map(folder, imports(module) & FILES.keys())) - {folder(module)}
            graph.setdefault(folder(module), set()).update(used)
    TopologicalSorter(graph).prepare()
    assert all(used.startswith("pc_gym.") for uses in graph.values() for used in uses)
    assert graph["pc_gym.files"] <= {"pc_gym.trees", "pc_gym.protocol"}
    assert graph["pc_gym.trees"] <= {"pc_gym.protocol", "pc_gym.palette"}


def test_only_one_folder_touches_numba():
    users = {
        folder(m) for m in FILES if {"numba", "llvmlite"} & {n.split(".")[0] for n in imports(m)}
    }
    assert users == {"pc_gym.jit"}
