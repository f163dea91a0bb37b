"""Links as files for other tools: TSV, SSSOM and owl:sameAs."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from cinetaxa import __version__
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.linking.result import Linking
from cinetaxa.storage import digest
from cinetaxa.tsv import to_tsv

_PREFIXES = {
    "http://dbpedia.org/resource/": "dbr",
    "http://rdf.freebase.com/ns/": "fb",
    "http://www.wikidata.org/entity/": "wd",
}
_UNSPECIFIED_LICENCE = "https://w3id.org/sssom/license/unspecified"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


def item_iri(edition: str, item: str) -> str:
    """An item's IRI. It names the edition, because MovieLens gives one id to different films."""
    return f"urn:cinetaxa:{quote(edition, safe='')}:item:{quote(item, safe='')}"


def write_links(
    linking: Linking, items: pd.DataFrame, recipe_name: str, path: Path, *, edition: str = "custom"
) -> None:
    """Write the links in the format that the name asks for: `.tsv`, `.sssom.tsv`, `.nt` or `.ttl`."""
    name = path.name.lower()
    if name.endswith(".sssom.tsv"):
        text = _sssom(linking, items, recipe_name, edition)
    elif name.endswith((".nt", ".ttl")):  # N-Triples is also Turtle
        pairs = linking.links[["item", "iri"]].to_numpy().tolist()
        text = "".join(f"<{item_iri(edition, item)}> <{_SAME_AS}> <{iri}> .\n" for item, iri in pairs)
    elif path.suffix.lower() in ("", ".tsv", ".txt"):
        text = to_tsv(linking.links)
    else:
        raise InputError(f"{path}: links are written as .tsv, .sssom.tsv, .nt or .ttl.")
    write_text(path, text)


def _namespace(iri: str) -> str:
    # A CURIE is ASCII, and percent-encoding would name another resource, so the prefix takes the rest.
    if foreign := re.match(r".*[^ -~]", iri):
        return foreign[0]
    known = [namespace for namespace in _PREFIXES if iri.startswith(namespace)]
    return known[0] if known else iri[: max(iri.rfind(mark, 0, -1) for mark in "/#:") + 1]


def _justification(evidence: str) -> str:
    if evidence == "override":
        return "semapv:ManualMappingCuration"
    if evidence.startswith("owl:sameAs"):
        return "semapv:MappingChaining"
    return "semapv:CompositeMatching" if " id" in evidence else "semapv:LexicalMatching"


def _sssom(linking: Linking, items: pd.DataFrame, recipe_name: str, edition: str) -> str:
    links = linking.links
    namespaces = links["iri"].map(_namespace)
    prefixes = {space: _PREFIXES.get(space, f"ns{n}") for n, space in enumerate(sorted(set(namespaces)), 1)}
    curies = [
        f"{prefixes[space]}:{iri[len(space) :]}" for iri, space in zip(links["iri"], namespaces, strict=True)
    ]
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
        "mapping_set_id": f"urn:cinetaxa:{quote(edition, safe='')}:links:{quote(recipe_name, safe='')}",
        "mapping_set_version": digest(body)[:12],
        "license": _UNSPECIFIED_LICENCE,
        "mapping_tool": "cinetaxa",
        "mapping_tool_version": __version__,
    }
    # A JSON string is also a YAML string, whatever it holds.
    head = [
        "curie_map:",
        *(
            f"  {prefix}: {json.dumps(space, ensure_ascii=False)}"
            for prefix, space in sorted(curie_map.items())
        ),
    ]
    head += [f"{key}: {json.dumps(value)}" for key, value in about.items()]
    return "".join(f"#{line}\n" for line in head) + body
