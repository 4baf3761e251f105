"""Features from the items' names alone, by a small public model that runs on this machine."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pc_gym.files.columns import Column, coordinate_columns
from pc_gym.protocol import Array

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' model, in a form that needs no torch
WEIGHTS, DIMENSIONS = "onnx/model.onnx", 384
BATCH = 64  # a batch is padded to its longest name; more is hardly faster, and takes more memory

_known: dict[str, Array] = {}


class NameFeatures:
    """In place of a table of `Features`."""

    def columns(self, items: Sequence[str]) -> list[Column]:
        return coordinate_columns(embed_names(items))


def embed_names(names: Sequence[str]) -> Array:
    """[name, dimension] points of length 1, which lie close where the meanings do."""
    if new := sorted(set(names) - _known.keys(), key=lambda name: (len(name), name)):
        words = [name.replace("_", " ") for name in new]
        _known.update(zip(new, _model().embed(words, batch_size=BATCH), strict=True))
    return np.array([_known[name] for name in names], float)


@cache
def _model() -> Any:
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    except ImportError:
        raise ImportError(
            "features from names need an extra: pip install 'partial-correction-gym[names]'"
        ) from None
    folder = _model_folder()
    TextEmbedding.add_custom_model(
        MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS, WEIGHTS
    )
    return TextEmbedding(MODEL, folder, specific_model_path=folder, local_files_only=True)


def _model_folder() -> str:
    """Once the model is on disk, the network is not touched."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    files = [WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json"]
    files.append("special_tokens_map.json")
    is_here = all(isinstance(try_to_load_from_cache(MODEL, file), str) for file in files)
    try:
        return str(snapshot_download(MODEL, allow_patterns=files, local_files_only=is_here))
    except Exception as error:  # its HTTP client's errors share no other base
        raise ValueError(
            f"features from names need the model {MODEL} (90 MB), which could not be downloaded"
            f" from huggingface.co ({type(error).__name__}). Run this once while online, or go on"
            " without features"
        ) from error
