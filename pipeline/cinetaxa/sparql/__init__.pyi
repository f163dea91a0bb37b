from .access import Access as Access
from .query import Query as Query, Row as Row
from .source import Source as Source, open_source as open_source
