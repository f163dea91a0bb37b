"""Links as files for other tools: TSV, SSSOM and owl:sameAs."""

import json
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from cinetaxa import __version__, rdf
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.linking.output.result import Linking
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.rdf import escape_iri, iri_term, urn, write_rdf
from cinetaxa.storage import digest
from cinetaxa.tsv import to_tsv

_UNSPECIFIED_LICENCE = "https://w3id.org/sssom/license/unspecified"
_LINE_SEPARATORS = {0x2028: r"\u2028", 0x2029: r"\u2029"}


def item_iri(edition: str, item: str) -> str:
    """An item's IRI. It names the edition, because MovieLens gives one id to different films."""
    return urn(edition, "item", item)


def write_links(
    linking: Linking, items: pd.DataFrame, recipe_name: str, path: Path, *, edition: str = "custom"
) -> None:
    """Write the links in the format that the name asks for: `.tsv`, `.sssom.tsv`, `.nt` or `.ttl`."""
    name = path.name.lower()
    if name.endswith(".sssom.tsv"):
        write_text(path, _sssom(linking, items, recipe_name, edition))
    elif name.endswith((".nt", ".ttl")):
        same_as = iri_term(str(rdf.OWL.sameAs))
        pairs = linking.links[["item", "iri"]].to_numpy().tolist()
        write_rdf(
            (f"<{item_iri(edition, item)}> {same_as} {iri_term(iri)} .\n" for item, iri in pairs), path, {}
        )
    elif path.suffix.lower() in ("", ".tsv", ".txt"):
        write_text(path, to_tsv(linking.links))
    else:
        raise InputError(f"{path}: links are written as .tsv (or .txt), .sssom.tsv, .nt or .ttl.")


def _namespace(iri: str, declared: Iterable[str]) -> str:
    """The start of an IRI that its CURIE's prefix stands for."""
    # A CURIE is ASCII with no `//` after its colon, and percent-encoding would name another resource.
    if foreign := re.match(r".*[^ -~]/*", iri):
        return foreign[0]
    known = max((namespace for namespace in declared if iri.startswith(namespace)), key=len, default="")
    if known and not iri.startswith("/", len(known)):
        return known
    return iri[: max(iri.rfind(mark, 0, -1) for mark in "/#:") + 1]


def _justification(evidence: str) -> str:
    if evidence == "override":
        return "semapv:ManualMappingCuration"
    if evidence.startswith("owl:sameAs"):
        return "semapv:MappingChaining"
    return "semapv:CompositeMatching" if " id" in evidence else "semapv:LexicalMatching"


def _sssom(linking: Linking, items: pd.DataFrame, recipe_name: str, edition: str) -> str:
    links = linking.links
    declared = {space: prefix for prefix, space in {**IriRules().namespaces, **linking.namespaces}.items()}
    iris = [escape_iri(iri) for iri in links["iri"]]
    namespaces = [_namespace(iri, declared) for iri in iris]
    numbered = (name for n in count(1) if (name := f"ns{n}") not in declared.values())
    prefixes = {
        space: declared.get(space, name)
        for space, name in zip(sorted(set(namespaces)), numbered, strict=False)
    }
    curies = [f"{prefixes[space]}:{iri[len(space) :]}" for iri, space in zip(iris, namespaces, strict=True)]
    rows = pd.DataFrame(
        {
            "subject_id": [f"item:{quote(item, safe='')}" for item in links["item"]],
            "subject_label": links["item"].map(items.set_index("item")["title"]),
            "predicate_id": "skos:exactMatch",
            "object_id": curies,
            "mapping_justification": links["evidence"].map(_justification),
            "confidence": links["confidence"],
            "comment": links["evidence"] + ("; " + links["warning"]).where(links["warning"] != "", ""),
        }
    )
    body = to_tsv(rows.sort_values("subject_id"))
    curie_map = {prefix: space for space, prefix in prefixes.items()} | {"item": item_iri(edition, "")}
    about = {
        "mapping_set_id": urn(edition, "links", recipe_name),
        "mapping_set_version": digest(body)[:12],
        "license": _UNSPECIFIED_LICENCE,
        "mapping_tool": "cinetaxa",
        "mapping_tool_version": __version__,
    }
    # A JSON string is also a YAML string, once Unicode's line separators are escaped.
    head = [
        "curie_map:",
        *(
            f"  {prefix}: {json.dumps(space, ensure_ascii=False).translate(_LINE_SEPARATORS)}"
            for prefix, space in sorted(curie_map.items())
        ),
    ]
    head += [f"{key}: {json.dumps(value)}" for key, value in about.items()]
    return "".join(f"#{line}\n" for line in head) + body
