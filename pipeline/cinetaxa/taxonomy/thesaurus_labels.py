"""Choosing one label for each concept of a thesaurus, among its languages and kinds of label."""

import logging
import re
from collections import Counter
from dataclasses import replace

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.recipe import LANGUAGE_TAG
from cinetaxa.text import one_line

log = logging.getLogger(__name__)

_DEFAULT_LANGUAGE = "en"
_COLUMNS = "concept", "label", "language", "rank"


def with_labels(taxonomy: Taxonomy, reader: HierarchyReader) -> Taxonomy:
    """A copy with each concept's best label, which keeps its own language tag.

    The recipe's language comes first, then its other variants, English, no language, and last the other
    languages, the commonest first.
    """
    wanted = reader.recipe.language.lower() or _DEFAULT_LANGUAGE
    base = wanted.partition("-")[0]
    found: list[tuple[str, str, str, str]] = []
    missing = set(taxonomy.parents)
    # A thesaurus may have forty languages, so all of them are asked for only where the likely ones fail.
    for languages in dict.fromkeys([base, _DEFAULT_LANGUAGE, "*"]):
        for concept, text, language, rank in reader.rows("labels", missing, *_COLUMNS, range=languages):
            if label := one_line(text or "").strip():
                found.append((concept, label, (language or "").replace("_", "-").lower(), rank))
        missing -= {concept for concept, _, tag, rank in found if tag and rank == "1"}

    counts = Counter(tag for _, _, tag, _ in found)

    def preference(tag: str) -> int:
        family = tag.partition("-")[0]
        return [family == base, family == _DEFAULT_LANGUAGE, not tag, True].index(True)

    order = {tag: (preference(tag), tag != wanted, "-" in tag, -count, tag) for tag, count in counts.items()}
    # Within a language's variants, a preferred label beats a lesser kind.
    found.sort(key=lambda row: (order[row[2]][0], row[3], order[row[2]], row[1]), reverse=True)
    best = {concept: (label, tag) for concept, label, tag, _ in found}

    if reader.recipe.language and all(preference(tag) for tag in counts):
        others = ", ".join(sorted(filter(None, counts))) or "no stated language"
        log.warning(f"The source has no label in {reader.recipe.language}. Those taken are in {others}.")
    spelled = {tag: _usual_case(tag) for tag in counts}
    tags = {concept: spelled[best[concept][1]] if concept in best else "" for concept in taxonomy.parents}
    used = Counter(tags[concept] for concept in best)
    language = min(used, key=lambda tag: (-used[tag], tag), default="")
    labels = {concept: best[concept][0] for concept in taxonomy.parents if concept in best}
    reader.labels.update(labels)
    return replace(
        taxonomy,
        labels=labels,
        language=language,
        label_languages={concept: tag for concept, tag in tags.items() if tag != language},
    )


def _usual_case(tag: str) -> str:
    """A language tag as BCP 47 spells it, since some engines keep its case and some lower it.

    >>> _usual_case("en-gb"), _usual_case("zh-hant-tw"), _usual_case("not a tag")
    ('en-GB', 'zh-Hant-TW', '')
    """
    if not re.fullmatch(LANGUAGE_TAG, tag):
        return ""
    first, *rest = tag.split("-")
    return "-".join([first, *({2: part.upper(), 4: part.title()}.get(len(part), part) for part in rest)])
