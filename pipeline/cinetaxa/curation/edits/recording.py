"""Recording a new edit in the file of edits."""

from pathlib import Path

from filelock import FileLock

from cinetaxa.curation.curated import Curated
from cinetaxa.curation.edits.editor import Editor
from cinetaxa.curation.edits.file import Edit, append_edit, read_edits


def add_edit(path: str | Path, edit: Edit, curated: Curated) -> Edit:
    """Add an edit to a file, if it applies to the unedited `curated` after the file's other edits.

    Returns the edit as it was written, with ids for names. A refused edit raises `InputError`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        editor = Editor(curated.hierarchy, curated.catalogue, curated.base)
        editor.replay(read_edits(path))
        return append_edit(path, editor.apply(edit._replace(line=0)))
