from .access import Access as Access, NotCachedError as NotCachedError
from .locations import (
    is_endpoint as is_endpoint,
    rdf_files as rdf_files,
    syntax as syntax,
    without_login as without_login,
    without_secrets as without_secrets,
)
from .query import Query as Query, Row as Row
from .reading import (
    DUMP_BYTES as DUMP_BYTES,
    SLICE_MARK as SLICE_MARK,
    cause_of as cause_of,
    is_line_based as is_line_based,
    unpacked as unpacked,
)
from .source import Source as Source, open_source as open_source
from .templates import whole as whole
