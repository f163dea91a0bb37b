"""Puts the page together. It loads nothing, and its one script is pinned by a hash."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2

from cinetaxa import __version__
from cinetaxa.datasets import CITATION, EDITIONS
from cinetaxa.evaluation import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.linking import DOUBTFUL, Linking
from cinetaxa.recommenders import Recommender
from cinetaxa.report import sections
from cinetaxa.report.explorer import FILMS_LISTED, tree_data
from cinetaxa.text import counted

_ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True, eq=False)
class ReportContents:
    """What a report shows. The mappings, but for `evaluations`, go by taxonomy.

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


def _picture(svg: str) -> str:
    # As an image, an SVG can neither run a script nor share ids and styles with the page.
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def render(contents: ReportContents) -> str:
    """The whole report as HTML."""
    corpus = contents.corpus
    dataset = corpus.dataset
    rated = dataset.ratings["item"].value_counts(sort=False).to_numpy()
    popular = dataset.items.iloc[(-rated).argsort(kind="stable")]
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
        "picture": _picture,
        "local": lambda iri: unquote(iri.rstrip("/").split("/", 4)[-1]),
    }
    return templates.get_template("report.html").render(
        contents=contents,
        dataset=dataset,
        users=len(dataset.ratings["user"].cat.categories),
        citation=CITATION if dataset.edition in EDITIONS else "",
        version=__version__,
        doubtful=DOUBTFUL,
        links=[sections.link_section(name, found, corpus) for name, found in contents.linkings.items()],
        clouds=sections.cloud_pictures(corpus, list(rank)),
        evaluations=sections.evaluation_sections(contents.evaluations, contents.corpus_key),
        samples=sections.samples(contents.model, corpus) if contents.model else [],
        data={
            "titles": popular["title"].tolist(),
            "listed": FILMS_LISTED,
            "taxonomies": [tree_data(graph, rank) for graph in corpus.graphs.values()],
        },
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
