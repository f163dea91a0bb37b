"""The RDF syntaxes that cinetaxa reads, recognised by a file's name."""

import re
from pathlib import Path

_SYNTAXES = {
    **{f".{name}": name for name in ("nt", "ttl", "n3", "nq", "trig", "jsonld", "rdf")},
    **dict.fromkeys((".owl", ".rdfs", ".skos", ".xml"), "rdf"),
}
_COMPRESSIONS = (".gz", ".bz2", ".bzip2")
_PROTEGE_CATALOGUE = re.compile(r"catalog-v\d+\.xml")  # saved beside each ontology, and not RDF

READABLE_EXTENSIONS = f"{', '.join(_SYNTAXES)}, with or without .gz or .bz2"
"""The list of extensions for error messages."""


def input_syntax(path: Path) -> str | None:
    """The RDF syntax that a file's name stands for, as its usual extension; None for other names."""
    name = Path(path.name.lower())
    if _PROTEGE_CATALOGUE.fullmatch(name.name):
        return None
    return _SYNTAXES.get(name.with_suffix("").suffix if name.suffix in _COMPRESSIONS else name.suffix)
