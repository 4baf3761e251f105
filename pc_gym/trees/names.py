"""Items' names: which can be used, and how they are shown in messages."""

from collections import Counter
from collections.abc import Sequence

MAX_ITEMS = 10_000


def printable(text: object) -> str:
    """A user's text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(
        repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" or c in "\u2028\u2029\u202d\u202e" else c
        for c in str(text)
    )


def check_names(names: Sequence[str | None]) -> tuple[str, ...]:
    """The names sorted, if they can be a tree's items."""
    if len(names) > MAX_ITEMS:
        raise ValueError(f"{len(names):,} items are over the limit of {MAX_ITEMS:,}")
    if not all(names):
        raise ValueError(
            f"{sum(not name for name in names)} of the {len(names)} items have no name"
        )
    refuse_repeats(names)
    return tuple(sorted(map(str, names)))


def refuse_repeats(
    names: Sequence[str | None], problem: str = "these names occur more than once"
) -> None:
    repeated = sorted(str(name) for name, count in Counter(names).items() if count > 1)
    if repeated:
        raise ValueError(f"{problem}: {listed(repeated)}")


def listed(names: Sequence[str], most: int = 20) -> str:
    """Names for a one-line message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
