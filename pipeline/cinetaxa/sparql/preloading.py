"""Loading a source's files in the background, while the command does other work."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import rdf
from cinetaxa.sparql.access import Access
from cinetaxa.sparql.source_files import SourceFiles, files_at

if TYPE_CHECKING:
    from cinetaxa.sparql.embedded import EmbeddedStore

WORTH_A_THREAD = 1 << 18
"""Files that take up less on disk load in no time."""


class Preload:
    """The RDF files at some locations, whose loading may start before `open_source` is given them."""

    def __init__(self, locations: Iterable[str | Path], access: Access) -> None:
        self.files = SourceFiles(files_at(locations))
        self._stores = access.cache / "stores"
        self._loading: Future[EmbeddedStore] | None = None

    def start(self) -> None:
        """Start loading, unless the files are so large that two sources should not share the memory."""
        paths = self.files.paths
        if self._loading or sum(path.stat().st_size for path in paths) < WORTH_A_THREAD:
            return
        if sum(rdf.estimate_size(path).size for path in paths) <= rdf.READ_WHOLE_BYTES:
            from cinetaxa.sparql.embedded import EmbeddedStore

            pool = ThreadPoolExecutor(1)
            self._loading = pool.submit(EmbeddedStore, self.files, self._stores)
            pool.shutdown(wait=False)

    def store(self) -> "EmbeddedStore":
        """The loaded files. They are loaded now, unless that has been started."""
        # Here, so that a run with nothing to do does not import Oxigraph.
        from cinetaxa.sparql.embedded import EmbeddedStore

        loading, self._loading = self._loading, None
        return loading.result() if loading else EmbeddedStore(self.files, self._stores)
