"""Ranking the programmes of a TV guide for a viewer, by clouds made from their descriptions."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from cinetaxa.datasets import Programme
from cinetaxa.errors import InputError
from cinetaxa.tags.clouds import top_tags
from cinetaxa.tags.descriptions import descriptions
from cinetaxa.tags.folding import Folding, lower, spelling_key
from cinetaxa.tags.predictor import TagPredictor
from cinetaxa.tags.ranking import RankSettings, Viewer, rank_clouds
from cinetaxa.tags.words import content_words, mention_finder
from cinetaxa.text import counted

log = logging.getLogger(__name__)

# What each kind of evidence weighs in a programme's cloud. A predicted weight is about a probability.
_CATEGORY, _MENTION, _KEYWORD = 0.6, 0.4, 0.6
_KEYWORDS, _PREDICTED = 8, 10
# Broadcasters' genre codes: "General Sports", "Football - Club", "Movie/Drama", "reserved".
_CATEGORY_PARTS = re.compile(r"\s+-\s+|\s*[/,;|]\s*")
_CATEGORY_FILLER = re.compile(r"^general\b\s*|^(?:reserved|unknown|undefined|other)$")


@dataclass(frozen=True)
class Window:
    """A range of start times, from `start` and before `end`. A time without a zone is the guide's own."""

    start: datetime | None = None
    end: datetime | None = None

    def __post_init__(self) -> None:
        start, end = self.start, self.end
        if start and end and bool(start.tzinfo) == bool(end.tzinfo) and end <= start:
            raise InputError(f"The window ends before anything can start: from {start}, until {end}.")

    def __contains__(self, moment: datetime) -> bool:
        start, end = (
            bound.replace(tzinfo=bound.tzinfo or moment.tzinfo) if bound else None
            for bound in (self.start, self.end)
        )
        return (start is None or start <= moment) and (end is None or moment < end)


def _categories(programme: Programme) -> str:
    parts = (part for name in programme.categories for part in _CATEGORY_PARTS.split(lower(name)))
    return "\n".join(dict.fromkeys(filter(None, (_CATEGORY_FILLER.sub("", part) for part in parts))))


def programme_descriptions(programmes: Sequence[Programme]) -> pd.DataFrame:
    """One row of descriptions for each showing."""
    rows = [
        (one.title, f"{one.episode}\n{one.description}", one.year, _categories(one), "\n".join(one.people))
        for one in programmes
    ]
    table = pd.DataFrame(rows, columns=["title", "text", "year", "genres", "people"])
    return descriptions(table.assign(attributes=table["genres"]))


def _weighted_tags(cells: pd.DataFrame, names: Sequence[str] | np.ndarray, factor: float = 1) -> pd.DataFrame:
    tags = np.asarray(names, object)[cells["tag"]]
    return pd.DataFrame({"item": cells["row"], "tag": tags, "weight": factor * cells["weight"]})


def programme_clouds(
    described: pd.DataFrame, predictor: TagPredictor | None, known_tags: Sequence[str] = ()
) -> pd.DataFrame:
    """Programmes' clouds as a table of `item` (a position), `tag` and `weight`.

    A cloud holds the categories, the keywords, the known tags that the text mentions, and predicted tags.
    """
    categories = described["genres"].reset_index(drop=True).str.split("\n").explode()
    categories = categories[categories != ""]
    parts = [pd.DataFrame({"item": categories.index, "tag": categories.array, "weight": _CATEGORY})]

    texts = described["title"].str.cat(described[["text", "people"]], sep="\n")
    if any(map(content_words, texts)):
        vectorizer = TfidfVectorizer(analyzer=content_words, sublinear_tf=True)
        keywords = top_tags(vectorizer.fit_transform(texts), _KEYWORDS)
        parts.append(_weighted_tags(keywords, vectorizer.get_feature_names_out(), _KEYWORD))

    known = sorted({lower(tag) for tag in known_tags if content_words(tag)})
    mentions = mention_finder({spelling_key(tag): at for at, tag in enumerate(known)}, len(known))(texts)
    # A word that half the guide uses, such as "new", says little even if it is someone's tag.
    mentions.data *= 1 - np.log(mentions.sum(axis=0)[mentions.indices]) / np.log(len(texts) + 50)
    parts.append(_weighted_tags(top_tags(mentions), known, _MENTION))
    if predictor:
        parts.append(_weighted_tags(top_tags(predictor.predict(described, _PREDICTED)), predictor.names))
    return pd.concat(parts, ignore_index=True).astype({"item": int, "tag": "str", "weight": float})


def _predictor(
    examples: Sequence[tuple[pd.DataFrame, pd.DataFrame]], folding: Folding
) -> TagPredictor | None:
    for described, taggings in examples:
        described = described[described.index.isin(taggings["item"].unique())]
        if len(described):
            log.info(
                f"Clouds are keywords, categories and tags learned from {counted(len(described), 'item')}."
            )
            return TagPredictor(described, taggings, folding)
    log.info("No tagged item has a description to learn from, so clouds are keywords and categories.")
    return None


def rank_guide(
    viewer: Viewer,
    programmes: Sequence[Programme],
    settings: RankSettings | None = None,
    *,
    examples: Sequence[tuple[pd.DataFrame, pd.DataFrame]] = (),
    window: Window | None = None,
    repeats: bool = False,
) -> pd.DataFrame:
    """Rank a TV guide's programmes for a viewer, best first.

    The columns are `item` (the title), `score`, `channel`, `start`, `episode`, `showings`, then the
    neighbours.

    A title is listed once, with the first showing of its best episode, unless `repeats` is set.

    Args:
        examples: Pairs of descriptions and taggings. Tags are learned from the first in which a tagged
            item is described.
    """
    settings = settings or RankSettings()
    if not programmes:
        raise InputError("The guide lists no programme.")
    # The whole guide is described, so that a programme's score does not depend on the window.
    described = programme_descriptions(programmes)
    episodes = described.groupby(list(described.columns), sort=False).ngroup().to_numpy()
    described = described.drop_duplicates(ignore_index=True)
    clouds = programme_clouds(
        described, _predictor(examples, settings.folding), viewer.taggings["tag"].unique().tolist()
    )
    ranked = rank_clouds(viewer, clouds, described.index, settings)

    showings = pd.DataFrame(
        [(one.title, one.channel, one.start.isoformat(" ", "minutes"), one.episode) for one in programmes],
        columns=["item", "channel", "start", "episode"],
    )
    table = pd.concat([showings, ranked.iloc[episodes].reset_index(drop=True)], axis=1)
    table = table[[one.start in (window or Window()) for one in programmes]]
    if table.empty:
        first, last = showings["start"].iloc[[0, -1]]
        log.warning(f"No programme starts in that window. The guide runs from {first} to {last}.")
    titles = table["item"].map(lower)
    table.insert(1, "score", table.pop("score"))
    table.insert(5, "showings", titles.map(titles.value_counts()))
    table = table.sort_values("score", ascending=False, kind="stable")
    return table[repeats | ~titles[table.index].duplicated()].reset_index(drop=True)
