"""What a session is given: its items, their features and images, and perhaps a hierarchy."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pc_agents.teaching.history import History
from pc_agents.teaching.replies import rename_items
from pc_agents.teaching.steps import Rename
from pc_gym.domains.taxonomy.features.embedding import as_points
from pc_gym.files import headers
from pc_gym.files.choices import Choices
from pc_gym.files.columns import Column, coordinate_columns
from pc_gym.files.contents import is_file, read_contents
from pc_gym.files.drafts import read_draft
from pc_gym.files.features import Features, read_features
from pc_gym.files.sentences import NameFeatures, embed_names
from pc_gym.protocol import Array
from pc_gym.trees.tree import Tree

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


class Sources:
    def __init__(self, items: Any, start: Any, features: Any, choices: Choices) -> None:
        _, self.listed, self.hierarchy, table = read_contents(items, choices, ".csv")
        self.features = table if features is None else read_features(features)
        self.given, self.has_start = (items, features), start is not None
        if start is not None:
            self.hierarchy = read_draft(start, self.listed)
        self.keys = {name: name for name in self.listed}
        self.names: Mapping[str, str] = {}  # the session's, by key
        # Reading a table takes time and may give notes, so it is done once.
        self._columns = self.features.columns(self.listed) if self.features else []

    def identify(self, history: History) -> None:
        """An item that was renamed in the session may be listed under any name that it has had."""
        if set(self.listed) == set(history.setting.items):
            return
        steps = [step for said in history.standing for step in said.steps]
        by_name = {step.name: step.item for step in steps if isinstance(step, Rename)}
        by_name |= {name: key for key, name in history.firm.names.items()}
        keys = {name: by_name.get(name, name) for name in self.listed}
        if len(set(keys.values())) == len(keys):  # else its old name now means another item
            self.keys = keys

    @property
    def keyed_hierarchy(self) -> Tree | None:
        return self.hierarchy and rename_items(self.hierarchy, self.keys)

    def columns(self, keys: Sequence[str]) -> list[Column]:
        """An item that was added in the session has no values in a table."""
        if isinstance(self.features, NameFeatures):
            return coordinate_columns(embed_names([self.names[key] for key in keys]))
        row = {self.keys[name]: i for i, name in enumerate(self.listed)}
        rows = [row.get(key, -1) for key in keys]
        return [c._replace(values=np.append(c.values, np.nan)[rows]) for c in self._columns]

    def points(self, keys: Sequence[str], groups: Sequence[str]) -> tuple[Array, Array | None]:
        if not isinstance(self.features, NameFeatures):
            return as_points(self.columns(keys), len(keys)), None
        is_named = np.array([[bool(name)] for name in groups])
        return embed_names([self.names[key] for key in keys]), embed_names(groups) * is_named

    def images(self) -> dict[str, Path]:
        """By key, the files in a table's `image` column. Paths start at the table's folder."""
        images: dict[str, Path] = {}
        for source in self.given:
            if (
                isinstance(source, str | Path)
                and is_file(source)
                and Path(source).suffix.lower() in TABLES
            ):
                with suppress(ValueError):  # a hierarchy's rows need not form a table
                    cells = Features(source).cells(headers.IMAGES, self.listed)
                    folder = Path(source).parent
                    images |= {self.keys[item]: folder / cell for item, cell in cells.items()}
        return images
