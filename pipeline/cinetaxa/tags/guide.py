"""Ranking the programmes of a TV guide for a viewer, by clouds made from their descriptions."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from cinetaxa.columns import is_in
from cinetaxa.datasets import Programme
from cinetaxa.errors import InputError
from cinetaxa.features import scale_rows, sparse_matrix
from cinetaxa.tags.clouds import top_tags
from cinetaxa.tags.descriptions import as_descriptions
from cinetaxa.tags.folding import Folding, lower, spelling_key
from cinetaxa.tags.predictor import TagPredictor
from cinetaxa.tags.ranking import RankSettings, Viewer, rank_clouds
from cinetaxa.tags.words import content_words, mention_finder
from cinetaxa.text import counted

log = logging.getLogger(__name__)

# What each kind of evidence weighs in a programme's cloud. A predicted weight is about a probability.
_CATEGORY_WEIGHT, _MENTION_WEIGHT, _KEYWORD_WEIGHT = 0.6, 0.4, 0.6
_MAX_KEYWORDS, _MAX_PREDICTED = 8, 10
_OUT_OF_PLACE_FACTOR = 1 / 3
# Predictions well below this weight fade. Any text gets some, and they would fill the cloud of a short one.
_GUESS_WEIGHT = 0.3
# A guide's clouds are guesses, and their ancestors would make any fantasy meet science fiction in "fiction".
_HIERARCHY_INFLUENCE = 0.3
_SUBTITLE = re.compile(r"(?<=\S)(?::\s| - | \().*")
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
    """One row of descriptions for each showing. `title` has each of its titles on a line."""
    rows = [
        (
            "\n".join([one.title, *one.other_titles]),
            f"{one.episode}\n{one.description}",
            one.year,
            _categories(one),
            "\n".join(one.people),
        )
        for one in programmes
    ]
    table = pd.DataFrame(rows, columns=["title", "text", "year", "genres", "people"])
    return as_descriptions(table.assign(attributes=table["genres"]))


def _weighted_tags(cells: pd.DataFrame, names: Sequence[str] | np.ndarray, factor: float = 1) -> pd.DataFrame:
    tags = np.asarray(names, object)[cells["tag"]]
    return pd.DataFrame({"item": cells["row"], "tag": tags, "weight": factor * cells["weight"]})


def _mentions(texts: pd.Series, tags: Sequence[str]) -> csr_array:
    """Texts × tags, with 1 where the text spells the tag out."""
    return mention_finder({spelling_key(tag): at for at, tag in enumerate(tags)}, len(tags))(texts)


def _supported(found: csr_array, described: pd.DataFrame, *, strict: bool = False) -> csr_array:
    """Programmes × words, weighted down where a word is said in passing, as in "an illusion of space".

    A word keeps its weight as far as the title's other episodes use it too, and a third of that if no other
    title in the programme's categories does. With `strict`, such a word is dropped unless most of the
    episodes use it.
    """
    titles = pd.factorize(described["title"].map(lower))[0]
    episodes = sparse_matrix(titles, np.arange(len(titles)), (titles.max() + 1, len(titles)))
    uses = scale_rows(episodes @ found.sign(), 1 / episodes.sum(axis=1))
    categories = _category_rows(described)
    codes, names = pd.factorize(categories)
    kinds = (episodes @ sparse_matrix(categories.index.to_numpy(), codes, (len(titles), len(names)))).sign()
    shared = kinds.T @ uses.sign() > 1

    cells = found.tocoo()
    if cells.nnz:
        rows = titles[cells.row]
        echoed = kinds[rows].multiply(shared.T.tocsr()[cells.col]).sum(axis=1) > 0
        out_of_place = ~echoed & (np.diff(kinds.indptr) > 0)[rows]
        share = uses[rows, cells.col]
        doubted = np.where(strict & (share <= 0.5), 0, _OUT_OF_PLACE_FACTOR)
        cells.data = cells.data * np.sqrt(share) * np.where(out_of_place, doubted, 1)
        cells.eliminate_zeros()
    return csr_array(cells)


def _category_rows(described: pd.DataFrame) -> pd.Series:
    """One row for each category of each programme, indexed by its position."""
    categories = described["genres"].reset_index(drop=True).str.split("\n").explode()
    return categories[categories != ""]


def _series(title: str) -> str:
    """A key that a title shares with its seasons and spin-offs, such as "Star Trek: Voyager"."""
    return spelling_key(_SUBTITLE.sub("", lower(title)))


def _inherited_tags(described: pd.DataFrame, taggings: pd.DataFrame) -> pd.DataFrame:
    """The tags of the tagged items whose ids are the titles of programmes, or of their series."""
    items = taggings["item"].unique()
    titled = {item: _series(item) for item in items[~pd.Index(items).str.fullmatch(r"\S*\d\S*")]}
    tagged = pd.DataFrame({"series": taggings["item"].map(titled), "tag": taggings["tag"]}).dropna()
    titles = described["title"].reset_index(drop=True).str.split("\n").explode()
    shown = pd.DataFrame({"item": titles.index, "series": titles.map(_series).astype("str").array})
    found = shown.drop_duplicates().merge(tagged.astype("str").drop_duplicates())
    return found[["item", "tag"]].assign(weight=_CATEGORY_WEIGHT)


def programme_clouds(
    described: pd.DataFrame, predictor: TagPredictor | None, taggings: pd.DataFrame
) -> pd.DataFrame:
    """Programmes' clouds as a table of `item` (a position), `tag` and `weight`.

    A cloud holds the categories, the keywords, the known tags that the text mentions, the tags that people
    gave the title, and predicted tags.
    """
    categories = _category_rows(described)
    parts = [pd.DataFrame({"item": categories.index, "tag": categories.array, "weight": _CATEGORY_WEIGHT})]
    parts.append(_inherited_tags(described, taggings))

    texts = described["title"].str.cat(described[["text", "people"]], sep="\n")
    if any(map(content_words, texts)):
        vectorizer = TfidfVectorizer(analyzer=content_words, sublinear_tf=True)
        keywords = top_tags(_supported(csr_array(vectorizer.fit_transform(texts)), described), _MAX_KEYWORDS)
        parts.append(_weighted_tags(keywords, vectorizer.get_feature_names_out(), _KEYWORD_WEIGHT))

    known = sorted({lower(tag) for tag in taggings["tag"].unique().tolist() if content_words(tag)})
    mentions = _mentions(texts, known)
    # A word that half the guide uses, such as "new", says little even if it is someone's tag.
    mentions.data *= 1 - np.log(mentions.sum(axis=0)[mentions.indices]) / np.log(len(texts) + 50)
    # A word that is the subject of one episode is still among that episode's keywords.
    parts.append(
        _weighted_tags(top_tags(_supported(mentions, described, strict=True)), known, _MENTION_WEIGHT)
    )
    if predictor:
        predicted = predictor.predict(described, _MAX_PREDICTED)
        guess = min(
            _GUESS_WEIGHT, predicted.data.max(initial=0) / 3
        )  # few examples give low weights throughout
        predicted.data *= predicted.data**2 / (predicted.data**2 + guess**2)
        spelt = _mentions(texts, predictor.names)
        in_passing = spelt - _supported(spelt, described, strict=True).sign()
        parts.append(_weighted_tags(top_tags(predicted - predicted.multiply(in_passing)), predictor.names))
    return pd.concat(parts, ignore_index=True).astype({"item": int, "tag": "str", "weight": float})


def _predictor(
    examples: Sequence[tuple[pd.DataFrame, pd.DataFrame]], folding: Folding
) -> TagPredictor | None:
    for described, taggings in examples:
        described = described[is_in(described.index, taggings["item"])]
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
    clouds = programme_clouds(described, _predictor(examples, settings.folding), viewer.taggings)
    ranked = rank_clouds(viewer, clouds, described.index, settings, _HIERARCHY_INFLUENCE)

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
