"""The files of a stored curation: a JSON record with the concepts, and an Arrow file for each table."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import feather

from cinetaxa.curation.concepts import Concept, Visibility
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.files import atomic_file
from cinetaxa.storage import RecordFormat

_RECORD_FILE = "curated.json"
_RECORD = RecordFormat(
    version=1,
    remedy="Run cinetaxa again.",
    encode=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
)
_TABLES = ("catalogue", "evidence", "matches")
_LISTS = ("telling_facets", "licences")


def write_fields(fields: Mapping[str, Any], folder: Path) -> None:
    """Write the fields of a `Curated`. Equal values give equal bytes."""
    (folder / _RECORD_FILE).unlink(missing_ok=True)  # so that a broken-off save never opens
    for name in _TABLES:
        table = pa.Table.from_pandas(fields[name], preserve_index=False).replace_schema_metadata()
        with atomic_file(folder / f"{name}.arrow") as file:
            feather.write_feather(table.combine_chunks(), file)
    record = {name: fields[name] for name in ("base", *_LISTS, "habits", "origins")}
    _RECORD.write(folder / _RECORD_FILE, record | {"concepts": fields["hierarchy"]})


def read_fields(folder: Path) -> dict[str, Any]:
    """The fields that `write_fields` wrote. Early records of this format have no languages or origins."""
    states = {state.value: state for state in Visibility}
    with _RECORD.read(folder / _RECORD_FILE) as record:
        hierarchy = Hierarchy(
            (id_, Concept(label, tuple(parents), tuple(synonyms), heading, states[state], *language))
            for id_, (label, parents, synonyms, heading, state, *language) in record["concepts"].items()
        )
        fields = {name: feather.read_feather(folder / f"{name}.arrow") for name in _TABLES}
        fields["catalogue"] = fields["catalogue"].astype({"year": "Int64"})
        fields |= {name: tuple(record[name]) for name in _LISTS}
        fields |= {"base": record["base"], "habits": record["habits"], "origins": record.get("origins", {})}
        return fields | {"hierarchy": hierarchy}
