"""Where `pc-gym teach` may write its tree."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pc_agents import Teaching
from pc_agents.teaching.depth import limit_depth
from pc_gym.files.contents import split_choice
from pc_gym.files.export import check_destination, tree_content
from pc_gym.files.outputs import Outputs
from pc_gym.trees.tree import Tree


class Exports:
    """The `--export` files, which are kept up to date, and snapshots, which are written once."""

    def __init__(
        self, paths: Sequence[Path], session: Path, inputs: Sequence[str | None], depth: int | None
    ) -> None:
        self.paths, self.depth = list(dict.fromkeys(paths)), depth
        self.inputs = [session, *(Path(split_choice(name)[0]) for name in inputs if name)]
        real = session.resolve()
        self.outputs = Outputs(
            real.with_name(f".{real.name}.written.json"),
            "choose another name, or start with --export FILE --overwrite to replace it",
        )
        for path in self.paths:
            self._check_name(path)

    def _check_name(self, path: Path) -> None:
        check_destination(path)
        for other in self.inputs:
            linked = path.exists() and other.exists() and path.samefile(other)
            if linked or path.resolve() == other.resolve():
                raise ValueError(
                    f"exporting to {path} would overwrite one of this session's own files"
                )

    def recognise(self, teaching: Teaching) -> None:
        """Adopt files that hold exactly the session's tree, if it came without its record."""
        if self.outputs.record.exists() or teaching.tree == teaching.draft:
            return
        for path in self.paths:
            if path.exists() and path.read_bytes() == tree_content(self.tree(teaching), path):
                self.outputs.adopt(path)

    def check(self, overwrite: bool) -> None:
        """Refuse now, and not after an hour's work, a file that could not be written."""
        for path in self.paths:
            if overwrite:
                self.outputs.adopt(path)
            self.outputs.check(path)

    def tree(self, teaching: Teaching) -> Tree:
        """The session's tree, within the limit on depth if there is one."""
        if not self.depth:
            return teaching.tree
        outline = teaching.history.outline.copy()
        limit_depth(outline, self.depth)
        return outline.tree(teaching.history.firm.names)

    def write_all(
        self, teaching: Teaching, paths: Sequence[Path], tell: Callable[[str], None]
    ) -> bool:
        """Write every file that can be written. False if any cannot."""
        all_written, tree = True, self.tree(teaching)
        for path in paths:
            try:
                self._check_name(path)
                self.outputs.write(path, tree_content(tree, path))
                tell(f"Wrote {path}.")
            except (ValueError, OSError) as error:
                tell(f"Did not write {path}: {error}.")
                all_written = False
        return all_written
