"""Taking the title and the ids out of the names that Plex, Jellyfin, Emby and Radarr give to files."""

import re
from typing import NamedTuple

from cinetaxa.datasets.titles.parsing import YEAR

_VIDEO = r"\.(?:mkv|mp4|m4v|avi|mov|wmv|mpe?g|m2ts|webm|iso|strm)$"
_TAG_START = r"[\[{(](?:(?:imdb|tmdb|tvdb)(?:id)?[-=: ]|edition-|tt[0-9]{7})"
_QUALITY = (
    r"(?:(?:480|576|720|1080|2160)[pi]|4k|uhd|blu-?ray|web-?dl|webrip|(?:bd|br|dvd)rip|remux|[xh]26[45])"
)
_ADDRESS = r"imdb\.com/(?:\w+/)?title/tt|themoviedb\.org/movie/[0-9]|^tt[0-9]{7,10}$"

MEDIA_NAME = rf"(?i){_VIDEO}|{_TAG_START}|[ .\[(]{_QUALITY}(?:$|[ .\])-])|{_ADDRESS}"
"""Matches the titles that `parse_media_name` changes. Both Python and Arrow read the pattern."""


class MediaName(NamedTuple):
    """A film's title with its year, and its ids, each empty if the name has none."""

    title: str
    imdb: str
    tmdb: str


def parse_media_name(text: str) -> MediaName:
    """Split the name or path of a film's file or folder, or the film's address at IMDb or TMDb.

    >>> parse_media_name("Heat (1995) {imdb-tt0113277} {edition-Director's Cut} [Bluray-1080p].mkv")
    MediaName(title='Heat (1995)', imdb='tt0113277', tmdb='')
    >>> parse_media_name("/films/Blade.Runner.2049.2017.2160p.WEB-DL.mkv").title
    'Blade Runner 2049 (2017)'
    """
    text = text[:1000]
    imdb = re.search(r"(?i)\btt[0-9]{7,10}\b", text)
    tmdb = re.search(r"(?i)(?:[\[{(]tmdb(?:id)?[-=: ] ?|themoviedb\.org/movie/)([0-9]+)", text)
    name = re.sub(r"(?i)\S*(?:imdb\.com|themoviedb\.org)/\S*|^tt[0-9]+$", "", text)
    # A slash may be part of a title, as in Face/Off, but not of a file's name.
    if re.search(_VIDEO, name, re.IGNORECASE) or re.match(r"[/\\~]|[A-Za-z]:\\|\./", name):
        *folders, name = re.split(r"[/\\]", re.sub(_VIDEO, "", name, flags=re.IGNORECASE).rstrip("/\\"))
        if folders and not re.search(YEAR, name) and re.search(rf"\({YEAR}\)", folders[-1]):
            name = folders[-1]
    name = re.sub(rf"(?i){_TAG_START}[^\]}})]*[\]}})]", "", name).strip(" ._")
    if " " not in name and re.search(rf"[._]\(?{YEAR}", name):
        name = re.sub(r"[._]", " ", name)
    bare = re.sub(rf"(?i)[ .\[(]{_QUALITY}(?:$|[ .\])-]).*", "", name).rstrip(" -")
    dated = re.match(rf"(.+?) ?[(\[]({YEAR})[)\]]", name)
    if not dated and bare != name:  # a release's name has a bare year before the quality
        dated = re.match(rf"(.+) ({YEAR})\b", bare)
    if dated:
        bare = f"{dated[1]} ({dated[2]})"
    elif not re.search(rf"(?i){_VIDEO}|{_TAG_START}|{_QUALITY}\W*$", text):  # as in "The Blu-ray Story"
        bare = name
    return MediaName(" ".join(bare.split()), imdb[0].lower() if imdb else "", tmdb[1] if tmdb else "")
