"""What a column's header says of it."""

import re

NAMES = ("name", "names", "item", "items", "label", "labels", "title", "species", "taxon", "leaf")
IMAGES = ("image", "images")
_NAME_WORDS = {*NAMES, "term", "text", "product"}
_ID_WORDS = {
    "id",
    "ids",
    "uid",
    "uuid",
    "gid",
    "key",
    "code",
    "codes",
    "uri",
    "url",
    "no",
    "number",
    "row",
    "index",
}
_NOTE_WORDS = {"note", "remark", "comment", "description", "definition", "count", "image"}
_LEVEL_WORDS = {
    *("level", "tier", "l", "lvl", "category", "categories", "group", "class", "classes", "type"),
    *("domain", "kingdom", "phylum", "order", "family", "tribe", "genus", "species", "clade"),
    *("division", "department", "section", "segment", "sector", "aisle", "top", "topic", "theme"),
}
_PARENT_WORDS = {"parent", "parents", "broader", "parentid"}
_OTHER_WORDS = {"child", "children", "source", "target", "from", "to", "path", "lineage", "value"}


def _words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()
    return re.findall(r"[^\W\d_]+", spaced)


def is_id(header: str) -> bool:
    return bool(_ID_WORDS.intersection(_words(header)[-1:]))


def is_name(header: str) -> bool:
    return bool(_NAME_WORDS.intersection(_words(header)[-1:]))


def is_note(header: str) -> bool:
    return any(word.removesuffix("s") in _NOTE_WORDS for word in _words(header)[-1:])


def is_level(header: str) -> bool:
    words = [re.sub("^(sub|super|infra)+", "", word) for word in _words(header)]
    return bool(_LEVEL_WORDS.intersection(words)) and not (is_id(header) or is_note(header))


def is_parent(header: str) -> bool:
    """`Parent ID` is one, and `parent age` is not."""
    words = set(_words(header))
    others = words - _PARENT_WORDS - _ID_WORDS - _NAME_WORDS - _LEVEL_WORDS
    return bool(words & _PARENT_WORDS) and others <= {
        "node",
        "unique",
        "concept",
        "name",
        "usage",
        "tax",
    }


def is_known(header: str) -> bool:
    """Whether it is a word that headers often are, and that names seldom are."""
    tests = is_id, is_name, is_note, is_level, is_parent
    return any(test(header) for test in tests) or header.casefold() in _OTHER_WORDS
