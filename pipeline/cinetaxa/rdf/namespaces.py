"""The vocabularies that cinetaxa writes, as rdflib namespaces, and their prefixes.

This is the package's only import of rdflib, which takes a tenth of a second. Commands that write no RDF
never load it.
"""

from rdflib.namespace import DCTERMS, OWL, PROV, RDF, RDFS, SDO, SKOS, XSD, Namespace

CINETAXA = Namespace("urn:cinetaxa:terms#")
MUTO = Namespace("http://purl.org/muto/core#")
SIOC = Namespace("http://rdfs.org/sioc/ns#")

_BY_PREFIX = {
    "cinetaxa": CINETAXA,
    "dct": DCTERMS,
    "muto": MUTO,
    "owl": OWL,
    "prov": PROV,
    "rdf": RDF,
    "rdfs": RDFS,
    "schema": SDO,
    "sioc": SIOC,
    "skos": SKOS,
    "xsd": XSD,
}


def prefixes(*names: str) -> dict[str, str]:
    """The namespaces of these prefixes, as `write_rdf` takes them."""
    return {name: str(_BY_PREFIX[name]) for name in names}
