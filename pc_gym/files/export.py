"""Writes a tree in the form that a file's suffix asks for."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pc_gym.files.forms import levels, nested, newick, outline, paths
from pc_gym.files.forms.building import to_paths
from pc_gym.files.text import note
from pc_gym.files.workbooks import workbook_bytes
from pc_gym.files.writing import as_bytes, csv_text, write_whole
from pc_gym.trees.drawing import plot
from pc_gym.trees.tree import Tree

MAX_DRAWN = 2_000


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
    **dict.fromkeys(sorted(newick.SUFFIXES), lambda tree: tree.to_newick() + "\n"),
    ".txt": paths.write,
    ".paths": paths.write,
    # Excel needs the byte-order mark to read UTF-8.
    ".csv": lambda tree: csv_text(levels.write(tree)).encode("utf-8-sig"),
    ".xlsx": lambda tree: workbook_bytes(levels.write(tree)),
    ".json": nested.write,
    ".md": outline.write,
    ".svg": partial(_drawing, "svg"),
    ".png": partial(_drawing, "png"),
}


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise ValueError(
            f"cannot tell the form of {path} from its suffix; use .nwk (Newick), .txt (paths),"
            " .csv, .xlsx, .json, .md, .svg or .png"
        )
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")


def tree_content(tree: Tree, path: Path) -> bytes:
    """What a file of that name would hold."""
    return as_bytes(WRITERS[path.suffix.lower()](tree))


def write_tree(tree: Tree, path: str | Path) -> None:
    """As .nwk (Newick), .txt (paths), .csv, .xlsx, .json, .md, .svg or .png."""
    check_destination(path := Path(path))
    write_whole(path, tree_content(tree, path))
