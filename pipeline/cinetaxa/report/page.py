"""Renders the report as one HTML page, which loads nothing and whose script is pinned by a hash."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from cinetaxa import __version__
from cinetaxa.datasets import CITATION, EDITIONS
from cinetaxa.evaluation import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.linking import DOUBTFUL, Linking
from cinetaxa.rdf import name_of
from cinetaxa.recommenders import Recommender
from cinetaxa.report import sections
from cinetaxa.report.explorer import FILMS_LISTED, tree_data
from cinetaxa.report.newcomers import sample_lists
from cinetaxa.report.privacy import MIN_USERS, films_by_popularity, shown_ratings
from cinetaxa.text import counted

_ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True, eq=False)
class ReportContents:
    """The data that a report shows. `snapshots` and `linkings` are keyed by taxonomy name.

    Attributes:
        snapshots: Each snapshot's id, counts and source.
        changes: The `title`, `headline` and `sections` of the last change, where there was one.
        note: A line about the data, such as that it is simulated.
    """

    corpus: Corpus
    corpus_key: str
    snapshots: Mapping[str, Mapping[str, Any]]
    linkings: Mapping[str, Linking]
    changes: Sequence[Mapping[str, Any]] = ()
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict)
    model: Recommender[Any] | None = None
    note: str = ""


def _data_url(svg: str) -> str:
    # As an image, an SVG can neither run a script nor share ids and styles with the page.
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def render(contents: ReportContents) -> str:
    """Render the report as HTML. It names no user, and shows nothing that only one or two users did."""
    corpus = contents.corpus
    dataset = corpus.dataset
    shown = shown_ratings(dataset)
    popular = films_by_popularity(dataset, shown)
    rank = {item: at for at, item in enumerate(popular["item"])}
    script = (_ASSETS / "explorer.js").read_text("utf-8")

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "data_url": _data_url,
        "name_of": name_of,
    }
    return templates.get_template("report.html").render(
        contents=contents,
        dataset=dataset,
        users=len(dataset.ratings["user"].cat.categories),
        citation=CITATION if dataset.edition in EDITIONS else "",
        version=__version__,
        min_users=MIN_USERS,
        doubtful=DOUBTFUL,
        links=[
            sections.link_section(name, found, corpus, shown) for name, found in contents.linkings.items()
        ],
        clouds=sections.cloud_pictures(corpus, list(rank)),
        evaluations=sections.evaluation_sections(contents.evaluations, contents.corpus_key),
        samples=sample_lists(contents.model, corpus, popular) if contents.model else [],
        data={
            "titles": popular["title"].tolist(),
            "listed": FILMS_LISTED,
            "taxonomies": [tree_data(graph, rank) for graph in corpus.graphs.values()],
        },
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
