"""Normalising IRIs, and telling their source, by the rules in recipes."""

import re
import unicodedata
from functools import cache
from urllib.parse import quote, unquote

from cinetaxa.rdf import host_of, is_absolute, name_of
from cinetaxa.taxonomy import LinkSettings, Recipe, bundled_recipes, load_recipe

_URL_OR_URN = re.compile(r"[^:]+://|urn:")


class IriRules:
    """The IRI rules of the given recipes, followed by those of the bundled ones.

    The bundled rules always apply, because one file of overrides or of owl:sameAs names several sources.

    Attributes:
        sources: Each recipe's name in lower case, by the host of its namespace.
        namespaces: Each namespace, by its prefix.
    """

    def __init__(self, *recipes: Recipe) -> None:
        bundled = [load_recipe(name) for name in bundled_recipes()]
        # A recipe that extends a bundled one shares its host, which stays the bundled one's.
        self.sources = {
            host: recipe.name.lower()
            for recipe in (*recipes, *bundled)
            if (host := host_of(recipe.link.namespace or ""))
        }
        self.namespaces: dict[str, str] = {}
        self._spellings: list[tuple[re.Pattern[str], str, LinkSettings]] = []
        for settings in (recipe.link for recipe in (*recipes, *bundled)):
            templates = {spelling.pattern: spelling.iri for spelling in settings.spellings}
            if settings.namespace:
                templates[f"{re.escape(settings.namespace)}(.+)"] = rf"{settings.namespace}\1"
            if settings.namespace and settings.prefix:
                templates[f"{re.escape(settings.prefix)}:(.+)"] = rf"{settings.namespace}\1"
                self.namespaces.setdefault(settings.prefix, settings.namespace)
            self._spellings += [
                (re.compile(pattern, re.DOTALL), iri, settings) for pattern, iri in templates.items()
            ]

    def canonical(self, text: str) -> str:
        """The IRI as its source writes it today, from an old URI, a browser's address or a prefixed name.

        Text that no rule matches is only stripped of angle brackets.

        >>> IriRules().canonical("https://dbpedia.org/page/Am%C3%A9lie_%28film%29")
        'http://dbpedia.org/resource/Amélie_(film)'
        """
        text = text.strip().removeprefix("<").removesuffix(">")
        for pattern, template, settings in self._spellings:
            if found := pattern.fullmatch(text):
                iri = found.expand(template)
                return iri if settings.escaped is None else _reencode(iri, settings)
        return text

    def is_known(self, text: str) -> bool:
        """Whether the text names something in the namespace of one of the recipes."""
        return host_of(self.canonical(text)) in self.sources

    def source_of(self, iri: str) -> str:
        """The name of the recipe that an IRI belongs to; failing that, its host or its scheme."""
        host = host_of(iri)
        return self.sources.get(host, host or iri.partition(":")[0])


def _reencode(iri: str, settings: LinkSettings) -> str:
    """An IRI that spells a title, with underscores for spaces and only `escaped` percent-encoded."""
    title = iri.removeprefix(settings.namespace or "")
    decoded = unicodedata.normalize("NFC", unquote(title)).replace(" ", "_")
    return iri.removesuffix(title) + decoded.translate(percent_codes(settings.escaped or ""))


@cache
def percent_codes(characters: str) -> dict[int, str]:
    """A table for `str.translate` that percent-encodes these characters."""
    return {ord(character): quote(character, safe="") for character in characters}


def is_full_iri(text: str) -> bool:
    """Whether the text is a URL or a URN, unlike a title with a colon or a name with an unknown prefix."""
    return is_absolute(text) and _URL_OR_URN.match(text) is not None


def as_name(text: str) -> str:
    """A name from a query's column that may hold either a name or an IRI that spells one."""
    return name_of(text) if text.startswith(("http://", "https://")) else text
