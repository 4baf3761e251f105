"""Writes a tree in the form that a file's suffix asks for."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pc_gym.files.hierarchies import SEPARATOR, to_paths
from pc_gym.files.text import note
from pc_gym.files.trees import NEWICK_SUFFIXES
from pc_gym.files.writing import as_bytes, csv_text, write_whole
from pc_gym.trees.drawing import plot
from pc_gym.trees.names import listed
from pc_gym.trees.tree import Tree

MAX_DRAWN = 2_000


def _paths(tree: Tree) -> str:
    paths = to_paths(tree)
    unfit = {
        n for path in paths for n in path if SEPARATOR in f" {n} " or "\n" in n or n != n.strip()
    }
    if unfit := unfit | {path[0] for path in paths if f"{path[0]} ".startswith("# ")}:
        raise ValueError(f"lines of paths cannot hold {listed(sorted(unfit))}; use .nwk or .csv")
    return "".join(SEPARATOR.join(path) + "\n" for path in paths)


def _levels(tree: Tree) -> bytes:
    paths = to_paths(tree)
    depth = max(map(len, paths))
    header = [f"level {level + 1}" for level in range(depth)]
    # Excel needs the byte-order mark to read UTF-8.
    return csv_text([header, *(path + [""] * (depth - len(path)) for path in paths)]).encode(
        "utf-8-sig"
    )


def _drawing(kind: str, tree: Tree) -> bytes:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    if len(tree) > MAX_DRAWN:
        raise ValueError(f"a drawing holds at most {MAX_DRAWN:,} items; use .nwk, .txt or .csv")
    depth = max(map(len, to_paths(tree)))
    content = io.BytesIO()
    # SVG keeps names as text, in the viewer's fonts.
    with mpl.rc_context({"svg.fonttype": "none", "font.family": _fonts(tree)}):
        figure = Figure(
            figsize=(min(0.5 + (0.8 if tree.labels else 0.3) * depth, 20), 0.22 * len(tree))
        )
        plot(tree, figure.add_axes((0, 0, 1, 1)), longest=200)
        figure.savefig(content, format=kind, dpi=100, bbox_inches="tight", pad_inches=0.2)
    return content.getvalue()


def _fonts(tree: Tree) -> list[str]:
    """The default font, and installed ones that have the characters it lacks."""
    from matplotlib import font_manager

    families: list[str] = []
    lacking = {
        ord(c) for name in (*tree.items, *tree.labels.values()) for c in name if c.isprintable()
    }
    fonts = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Resort")]
    for font in sorted(
        fonts, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name)
    ):
        if lacking and (found := lacking & font_manager.get_font(font.fname).get_charmap().keys()):
            families, lacking = [*families, font.name], lacking - found
    if lacking:
        note(f"no installed font has {''.join(map(chr, sorted(lacking)[:10]))}")
    return families or ["DejaVu Sans"]


WRITERS: dict[str, Callable[[Tree], str | bytes]] = {
    **dict.fromkeys(sorted(NEWICK_SUFFIXES), lambda tree: tree.to_newick() + "\n"),
    ".txt": _paths,
    ".paths": _paths,
    ".csv": _levels,
    ".svg": partial(_drawing, "svg"),
    ".png": partial(_drawing, "png"),
}


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise ValueError(
            f"cannot tell the form of {path} from its suffix; use .nwk (Newick), .txt (paths),"
            " .csv (a column a level), .svg or .png"
        )
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")


def tree_content(tree: Tree, path: Path) -> bytes:
    """What a file of that name would hold."""
    return as_bytes(WRITERS[path.suffix.lower()](tree))


def write_tree(tree: Tree, path: str | Path) -> None:
    """As Newick (.nwk), paths (.txt), a column a level (.csv) or a drawing (.svg, .png)."""
    check_destination(path := Path(path))
    write_whole(path, tree_content(tree, path))
