"""The published MovieLens editions, their licences, and recognising one by its catalogue."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

CUSTOM = "custom"

CITATION = (
    "F. Maxwell Harper and Joseph A. Konstan. 2015. The MovieLens Datasets: History and Context. "
    "ACM Transactions on Interactive Intelligent Systems 5(4). https://doi.org/10.1145/2827872"
)


@dataclass(frozen=True)
class Edition:
    """One published MovieLens data set.

    Attributes:
        catalogue: Name of the file that lists its films.
        films: How many films it lists. `ml-latest` changes, so there it is a recent figure.
        last_id: Its highest film id.
        md5: Of the published zip; None where GroupLens replaces the zip from time to time.
        redistributable: Whether its terms let anyone pass the data on, under the same terms.
    """

    name: str
    catalogue: str
    scale: tuple[float, float]
    films: int
    last_id: int
    redistributable: bool
    md5: str | None

    @property
    def licence(self) -> str:
        """The edition's licence in brief. Its README is the binding text."""
        passing_on = "only on the same terms" if self.redistributable else "only with separate permission"
        return (
            f"GroupLens terms: research use with citation; redistribution {passing_on}; "
            "no commercial use without permission"
        )


_STARS, _HALVES = (1.0, 5.0), (0.5, 5.0)
_PUBLISHED = (
    Edition("ml-100k", "u.item", _STARS, 1_682, 1_682, False, "0e33842e24a9c977be4e0107933c0723"),
    Edition("ml-1m", "movies.dat", _STARS, 3_883, 3_952, False, "c4d9eecfca2ab87c1945afe126590906"),
    Edition("ml-10m", "movies.dat", _HALVES, 10_681, 65_133, False, "ce571fd55effeba0271552578f2648bd"),
    Edition("ml-20m", "movies.csv", _HALVES, 27_278, 131_262, False, "cd245b17a1ae2cc31bb14903e1204af3"),
    Edition("ml-25m", "movies.csv", _HALVES, 62_423, 209_171, False, "6b51fb2759a8657d3bfcbfc42b592ada"),
    Edition("ml-32m", "movies.csv", _HALVES, 87_585, 292_757, True, "d472be332d4daa821edc399621853b57"),
    Edition("ml-latest", "movies.csv", _HALVES, 86_537, 288_983, True, None),
    Edition("ml-latest-small", "movies.csv", _HALVES, 9_742, 193_609, True, None),
)
EDITIONS: Mapping[str, Edition] = {edition.name: edition for edition in _PUBLISHED}

# Every edition but ml-100k numbers these films alike.
_WELL_KNOWN_FILMS = {
    "1": "toy story",
    "2": "jumanji",
    "50": "usual suspects",
    "260": "star wars",
    "296": "pulp fiction",
    "318": "shawshank",
    "356": "forrest gump",
    "593": "silence of the lambs",
    "2571": "matrix",
}
_NAME = re.compile(r"\bml-(latest-small|latest|100k|1m|10m|20m|25m|32m)(?:100k)?(?![a-z0-9])")


def recognise(catalogue: str, titles: Mapping[str, str], label: str) -> Edition | None:
    """The edition that a catalogue is, is a part of, or has grown from. Its content outweighs its label.

    Args:
        catalogue: The file's name, in lower case.
        titles: Title by film id.
        label: What the data says about itself: the start of its README, then its folder's name.
    """
    if catalogue == "u.item":
        return EDITIONS["ml-100k"]
    if not titles or not all(map(str.isdecimal, titles)) or max(map(len, titles)) > 9:
        return None
    votes = [words in titles[item].lower() for item, words in _WELL_KNOWN_FILMS.items() if item in titles]
    if 2 * sum(votes) < len(votes):
        return None
    ids, names = list(map(int, titles)), [f"ml-{name}" for name in _NAME.findall(label.lower())]
    last_id = max(ids)
    later = [edition for edition in EDITIONS.values() if edition.name != "ml-100k"]
    large_enough = [edition for edition in later if len(ids) <= edition.films and last_id <= edition.last_id]
    same_layout = [edition for edition in large_enough if edition.catalogue == catalogue]
    whole = [edition for edition in large_enough if votes and len(titles) == edition.films]
    # A few new films must not change the scale, the films' IRIs or the licence.
    grown = [
        edition
        for edition in later
        if votes
        and edition.catalogue == catalogue
        and 0.95 * edition.films <= sum(item <= edition.last_id for item in ids)
        and (edition.name in names or (edition.last_id in ids and len(ids) <= 1.25 * edition.films))
    ]
    named = [
        EDITIONS[name]
        for name in names
        if EDITIONS[name] in same_layout + grown or (name == "ml-latest" and votes)
    ]
    most = [edition for edition in large_enough if votes and len(titles) >= 0.8 * edition.films]
    # Only two editions have `::` files, so a small part of one can still be placed.
    part = same_layout if catalogue == "movies.dat" else []
    return next(iter(whole + named + sorted(most, key=lambda edition: edition.films) + grown + part), None)
