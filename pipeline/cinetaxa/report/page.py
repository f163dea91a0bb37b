"""Renders the report as one HTML page, which loads nothing and whose script is pinned by a hash."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from cinetaxa import __version__
from cinetaxa.curation import CURATED
from cinetaxa.datasets import CITATION, EDITIONS
from cinetaxa.linking import DOUBTFUL
from cinetaxa.report import clouds, films, links, privacy
from cinetaxa.report.addresses import Addresses, address
from cinetaxa.report.contents import ReportContents
from cinetaxa.report.explorer import Tree, curation_data, tree_data, trees_of
from cinetaxa.report.newcomers import sample_lists
from cinetaxa.report.results import evaluation_section
from cinetaxa.text import counted, now

CHANGES_LISTED = 200
"""The most lines that the report shows for each kind of change."""

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = "data", "elements", "tree", "similar", "film", "panels", "search", "suggestions", "main"
"""They are joined into one script, in this order."""


def render(contents: ReportContents) -> str:
    """Render the report as HTML. It names no user, and shows no user's history."""
    corpus, dataset = contents.corpus, contents.corpus.dataset
    popular = privacy.films_by_popularity(dataset)
    tags = privacy.shared_tags(dataset, popular)
    linked = {name: links.link_table(linking, popular) for name, linking in contents.linkings.items()}
    trees = trees_of(corpus)
    first = next(iter(trees), "")
    script = "\n".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return _template().render(
        contents=contents,
        dataset=dataset,
        made=now(),
        version=__version__,
        citation=CITATION if dataset.edition in EDITIONS else "",
        min_users=privacy.MIN_USERS,
        doubtful=DOUBTFUL,
        detailed=films.DETAILED_FILMS,
        changes_listed=CHANGES_LISTED,
        trees=trees,
        first=first,
        find=Addresses(dict(zip(popular["item"].tolist(), popular["title"].tolist(), strict=True)), trees),
        links=[links.link_section(name, table, dataset) for name, table in linked.items()],
        clouds=clouds.cloud_sections(tags, trees.get(first), popular),
        evaluations=[
            evaluation_section(result, contents.corpus_key, contents.served)
            for result in contents.evaluations.values()
        ],
        samples=sample_lists(contents.model, corpus, popular) if contents.model else [],
        blocks={name: _packed(data) for name, data in _blocks(contents, trees, popular, tags, linked)},
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _blocks(
    contents: ReportContents,
    trees: Mapping[str, Tree],
    popular: pd.DataFrame,
    tags: pd.DataFrame,
    linked: Mapping[str, pd.DataFrame],
) -> Iterator[tuple[str, Any]]:
    """The script's data by name. It unpacks `index` at once, and the others when it needs them."""
    corpus, items = contents.corpus, pd.Index(popular["item"])
    taxonomies = {name: tree_data(name, tree, items) for name, tree in trees.items()}
    if corpus.curated:
        taxonomies[CURATED] |= curation_data(corpus.curated, trees[CURATED], corpus.graphs)
    limits = {"minUsers": privacy.MIN_USERS, "detailed": films.DETAILED_FILMS, "block": films.BLOCK_FILMS}
    yield "index", {"films": films.film_index(popular), "taxonomies": [*taxonomies.values()], **limits}
    yield "links", [links.link_data(name, table) for name, table in linked.items()]
    yield "imdb", popular["imdb"].tolist()
    yield "terms", films.term_data(corpus, contents.linkings.values(), tags, items)
    for at, block in enumerate(films.detail_blocks(corpus, trees.get(CURATED), popular)):
        yield f"details-{at}", block


def _packed(data: Any) -> str:
    """JSON, deflated and in Base64, which also keeps users' text away from the HTML parser."""
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode(errors="replace"), 5)).decode()


def _in_words(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%B %Y} at {moment:%H:%M} UTC"


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["address"] = address
    templates.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "in_words": _in_words,
        "origins": privacy.origins,
    }
    return templates.get_template("report.html")
