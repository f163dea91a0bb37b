"""Stated identities: the concepts that the rules, or a source itself, declare to mean the same."""

from collections import defaultdict
from collections.abc import Sequence

from cinetaxa.curation.building.rules import Rules
from cinetaxa.curation.building.schemes import Scheme
from cinetaxa.rdf import name_of


class Identities:
    """The names that a source's concept has by stated identity, beside its own label."""

    def __init__(self, schemes: Sequence[Scheme], rules: Rules) -> None:
        self._schemes = schemes
        self._listed = {
            namespace + local_name: name
            for namespace, names in rules.identities.items()
            for local_name, name in names.items()
        }
        self._same: dict[str, list[str]] = defaultdict(list)
        for scheme in schemes:
            for iri, others in scheme.taxonomy.equivalents.items():
                self._same[iri] += others
                for other in others:
                    self._same[other].append(iri)

    def listed_name(self, iri: str) -> str | None:
        """The name that the rules give a concept, which holds whatever its label."""
        return self._listed.get(iri)

    def equivalents(self, iri: str) -> list[str]:
        """The concepts that a source states to be the same as this one, in either direction."""
        return self._same.get(iri, [])

    def name(self, iri: str) -> str:
        """What any concept is called: by the rules, by a source that has it, or by its IRI."""
        labels = (scheme.taxonomy.labels.get(iri) for scheme in self._schemes)
        return self.listed_name(iri) or next(filter(None, labels), None) or name_of(iri)
