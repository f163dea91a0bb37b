from .eviction import Lease as Lease, discard as discard, evict as evict, mark_used as mark_used
from .hashes import (
    checksum_file as checksum_file,
    digest as digest,
    digest_file as digest_file,
    digest_stream as digest_stream,
    digest_table as digest_table,
)
from .records import RecordFormat as RecordFormat
