"""RDF files, asked through an embedded Oxigraph store."""
import gzip, bz2
import pyoxigraph as ox
from cinetaxa.errors import InputError
from cinetaxa.files import digest_file
from cinetaxa.sparql.locations import syntax
from cinetaxa.sparql.terms import Found


class Embedded:
    def __init__(self, files, cache):
        self.files, self.store = files, None

    def describe(self):
        return {"files": [{"name": f.name, "sha256": digest_file(f)} for f in self.files]}

    def close(self):
        self.store = None

    def select(self, query, iris, found: Found):
        if self.store is None:
            self.store = ox.Store()
            for f in self.files:
                opener = {".gz": gzip.open, ".bz2": bz2.open}.get(f.suffix, open)
                try:
                    with opener(f, "rb") as s:
                        self.store.load(s, ox.RdfFormat.from_extension(syntax(f).replace("nt", "ttl")))
                except SyntaxError as e:
                    raise InputError.at(f, e.lineno, e.msg) from None
        values = "" if iris is None else f"VALUES ?{query.slot} {{ {' '.join(f'<{i}>' for i in iris)} }}"
        text = f"{query.prologue} SELECT {' '.join('?' + c for c in query.columns)} {{ {query.pattern(values)} }}"
        found.rows.update(tuple(t and t.value for t in s) for s in self.store.query(text))
