"""Thumbnails of the pictures that a table's `image` column lists. No other file is served."""

import io
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageOps

from pc_agents.teaching.sources import Sources
from pc_gym.files.contents import is_file
from pc_gym.files.text import note
from pc_gym.trees.names import listed

PIXELS = 128
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


class Images:
    def __init__(self, sources: Sources) -> None:
        given = sources.images()
        found = {key: path for key, path in given.items() if is_file(path)}
        if lacking := sorted(given.keys() - found.keys()):
            note(f"the images of {listed(lacking, 5)} are not files on this machine")
        self.paths, self.number = list(found.values()), {key: i for i, key in enumerate(found)}

    def thumbnail(self, number: int) -> bytes | None:
        return _thumbnail(self.paths[number]) if number < len(self.paths) else None


@lru_cache(4096)
def _thumbnail(path: Path) -> bytes | None:
    """Only pixels are sent, so a listed file that is no picture gives nothing away."""
    content = io.BytesIO()
    try:
        with Image.open(path, formats=FORMATS) as image:
            image.thumbnail((PIXELS, PIXELS))
            ImageOps.exif_transpose(image).convert("RGBA").save(content, "WEBP")
    except OSError, ValueError, Image.DecompressionBombError:
        return None
    return content.getvalue()
