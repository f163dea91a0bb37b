from .iris import (
    escape_iri as escape_iri,
    host_of as host_of,
    is_absolute as is_absolute,
    is_iri as is_iri,
    name_of as name_of,
    split_iri as split_iri,
    urn as urn,
)
from .loading import load_rdf as load_rdf
from .namespaces import (
    CINETAXA as CINETAXA,
    DCTERMS as DCTERMS,
    MUTO as MUTO,
    OWL as OWL,
    PROV as PROV,
    RDF as RDF,
    RDFS as RDFS,
    SDO as SDO,
    SIOC as SIOC,
    SKOS as SKOS,
    XSD as XSD,
    prefixes as prefixes,
)
from .reading import (
    DUMP_BYTES as DUMP_BYTES,
    READ_WHOLE_BYTES as READ_WHOLE_BYTES,
    SLICE_MARK as SLICE_MARK,
    decompressed as decompressed,
    estimate_size as estimate_size,
    is_line_based as is_line_based,
    is_sliceable as is_sliceable,
    split_triple as split_triple,
    syntax_error_cause as syntax_error_cause,
)
from .syntaxes import READABLE_EXTENSIONS as READABLE_EXTENSIONS, input_syntax as input_syntax
from .writing import (
    iri_term as iri_term,
    literal_term as literal_term,
    output_syntax as output_syntax,
    write_rdf as write_rdf,
)
