"""Recording a new edit at the end of the file of edits."""

from pathlib import Path

from filelock import FileLock

from cinetaxa.curation.curated import Curated
from cinetaxa.curation.edits.editor import Editor
from cinetaxa.curation.edits.file import Edit, read_edits
from cinetaxa.datasets import text_lines
from cinetaxa.files import write_text

_HEADER = "# Edits to the taxonomy `curated`, applied in order. Delete a line to undo it.\n"


def add_edit(path: str | Path, edit: Edit, curated: Curated) -> Edit:
    """Add an edit to a file, if it applies to the unedited `curated` after the file's other edits.

    Returns the edit as it was written, with ids for names. A refused edit raises `InputError`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        current = curated.edited(read_edits(path))
        made = Editor(current.hierarchy, current.catalogue, current.base).apply(edit._replace(line=0))
        earlier = "".join(text_lines(path)) if path.exists() else _HEADER
        lines = [*earlier.removesuffix("\n").split("\n"), made.to_line()] if earlier else [made.to_line()]
        write_text(path, "\n".join(lines) + "\n")
    return made._replace(line=len(lines))
