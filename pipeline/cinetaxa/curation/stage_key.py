"""What `curate` depends on besides its arguments, for naming a stored result."""

from cinetaxa.bundled import TAXONOMIES
from cinetaxa.storage import digest, digest_file

RULES_FOLDER = TAXONOMIES / "curated"


def curation_inputs() -> str:
    """A hash of the rule files."""
    return digest({file.name: digest_file(file) for file in RULES_FOLDER.iterdir() if file.is_file()})
