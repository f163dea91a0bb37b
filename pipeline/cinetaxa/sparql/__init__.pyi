from .access import Access as Access, NotCachedError as NotCachedError
from .answer_store import accept_answers as accept_answers
from .contact import require_contact as require_contact
from .credentials import endpoint_identity as endpoint_identity
from .locations import (
    is_endpoint as is_endpoint,
    note_unread as note_unread,
    rdf_files as rdf_files,
    visible_entries as visible_entries,
    without_secrets as without_secrets,
)
from .preloading import Preload as Preload
from .query import (
    IRI_PATTERN as IRI_PATTERN,
    STRING_PATTERN as STRING_PATTERN,
    LiteralTerm as LiteralTerm,
    Query as Query,
    Row as Row,
    checked_sparql as checked_sparql,
    read_sparql as read_sparql,
)
from .source import Source as Source, open_source as open_source
from .source_files import check_source as check_source
from .templates import count_query as count_query
