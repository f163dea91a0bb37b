"""The RDF syntaxes that cinetaxa reads, recognised by a file's name."""

from pathlib import Path

_SYNTAXES = {".nt": "nt", ".ttl": "ttl", ".rdf": "rdf", ".owl": "rdf", ".xml": "rdf", ".jsonld": "jsonld"}
_COMPRESSIONS = (".gz", ".bz2", ".bzip2")

READABLE_EXTENSIONS = f"{', '.join(_SYNTAXES)}, plain, .gz or .bz2"
"""The list of extensions for error messages."""


def input_syntax(path: Path) -> str | None:
    """The RDF syntax that a file's name stands for: `nt`, `ttl`, `rdf` or `jsonld`; None for other names."""
    name = Path(path.name.lower())
    return _SYNTAXES.get(name.with_suffix("").suffix if name.suffix in _COMPRESSIONS else name.suffix)
