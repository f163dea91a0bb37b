"""The mappings of the shown concepts to the sources' concepts."""

import pandas as pd

from cinetaxa.curation.concepts import CLOSE, EXACT, NARROW, Visibility
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.taxonomy import lowest


def mapping_table(hierarchy: Hierarchy, matches: pd.DataFrame, base: str) -> pd.DataFrame:
    """The table of `Curated.mappings`, from the matches of all concepts, shown or not."""
    rows: dict[tuple[str, str, str], tuple] = {}
    columns = (matches[name].tolist() for name in ("concept", "source", "iri", "relation", "confidence"))
    for id_, source, iri, relation, confidence in zip(*columns, strict=True):
        state = hierarchy[id_].state
        if state != Visibility.SHOWN and relation in (EXACT, CLOSE):
            relation = CLOSE if state == Visibility.MERGED else NARROW
        for shown in lowest(hierarchy.parents, hierarchy.shown_as[id_]):
            if state == Visibility.SHOWN or not hierarchy[shown].heading:
                row = base + shown, hierarchy[shown].label, source, iri, relation, confidence
                rows.setdefault((shown, source, iri), row)
    header = ["concept", "label", "source", "iri", "relation", "confidence"]
    return pd.DataFrame([rows[key] for key in sorted(rows)], columns=header)
