"""Forms that are known and not read. Read as something else, they would give nonsense."""

import re

from pc_gym.files.cells import holds_numbers
from pc_gym.files.tables import Table

ADVICE = "save it as Newick, lines of paths, JSON, or a table of levels or parents"

_STARTS = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (xls); save it as xlsx or CSV",
    b"%PDF-": f"a PDF; {ADVICE}",
    b"PAR1": "a Parquet file; save it as CSV",
    b"SQLite format": "an SQLite database; save a table of it as CSV",
    b"\x93NUMPY": "a NumPy array; save it as CSV",
    b"{\\rtf": "rich text (RTF); save it as plain text",
}
_ARCHIVES = {b"opendocument": "an OpenDocument file", b"word/document.xml": "a Word document"}
_TEXTS = {
    "SKOS": r"(?s)(<|@prefix|PREFIX ).*skos/core",
    "OWL": r"(?s)(<|@prefix|Prefix\().*(/owl#|<Ontology)",
    "RDF": r"(?s)<.*<rdf:RDF|@prefix |<http\S+> <http",
    "phyloXML": r"(?s)<.*<phyloxml",
    "NeXML": r"(?s)<.*nexml",
    "HTML": r"(?i)<!doctype html|<html",
    "XML": r"<\?xml|<\w+[^<>\n]*>\s*<",
    "OBO": r"format-version:|\[Term\]\nid:",
    "Graphviz": r"(strict )?(di)?graph\s[^\n]{0,80}\{",
    "an NCBI taxonomy dump": r"\d+\t\|\t",
    "FASTA": r">\S[^\n]*\n[A-Za-z\-]{20}",
}


def check_bytes(content: bytes) -> None:
    for start, form in _STARTS.items():
        if content.startswith(start):
            raise ValueError(f"this is {form}")
    for mark, form in _ARCHIVES.items():
        if content.startswith(b"PK") and mark in content and b"xl/" not in content:
            raise ValueError(f"this is {form}; save it as xlsx, CSV or plain text")


def check_text(text: str, suffixes: set[str]) -> None:
    start = text[:3000].lstrip()
    form = next((form for form, pattern in _TEXTS.items() if re.match(pattern, start)), None)
    if form or suffixes & {".yaml", ".yml"}:
        raise ValueError(f"this is {form or 'YAML'}, which is not read; {ADVICE}")


def check_table(table: Table) -> None:
    """In a linkage matrix of n − 1 rows, every node below 2n − 2 is merged once."""
    for rows in (table.rows, [table.header, *table.rows]):
        if len(table.header) == 4 and all(
            holds_numbers([cell]) for row in rows[:50] for cell in row
        ):
            try:
                merged = sorted(float(cell) for row in rows for cell in row[:2])
            except ValueError:
                continue
            if merged == list(range(2 * len(rows))):
                raise ValueError(f"this is a linkage matrix, which has no names; {ADVICE}")
