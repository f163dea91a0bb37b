"""The parts of SSSOM that a mapping's reader needs: the `curie_map`, CURIEs and predicates."""

import csv
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from cinetaxa.errors import InputError
from cinetaxa.text import decode

_MAX_METADATA = 1 << 20
_IDENTITIES = ("exactmatch", "closematch", "sameas", "equivalentclass", "hasdbxref")


def metadata_length(lines: Sequence[str]) -> int:
    """The number of commented and blank lines above a table. A spreadsheet may have put them in quotes."""
    return next((at for at, line in enumerate(lines) if not re.match(r'"?#|[\s,;]*$', line)), len(lines))


def read_prefixes(path: Path, comments: Sequence[str]) -> dict[str, str]:
    """A mapping set's `curie_map`, from its comments and from the metadata file of the same name."""
    prefixes: dict[str, str] = {}
    stem = re.sub(r"(?i)(\.sssom)?\.\w+(\.(gz|bz2|xz|zip))?$", "", path.name)
    for ending in (".yaml", ".yml", ".sssom.yaml", ".sssom.yml"):
        if (file := path.with_name(stem + ending)).is_file():
            prefixes |= _curie_map(decode(file.read_bytes(), file), file)
    cells = (next(csv.reader([line], "excel-tab"))[0] if line[0] == '"' else line for line in comments)
    text = textwrap.dedent("\n".join(cell[1:].rstrip() for cell in cells))
    return prefixes | (_curie_map(text, path) if "curie_map" in text else {})


def _curie_map(text: str, path: Path) -> dict[str, str]:
    import yaml  # only SSSOM needs it

    if len(text) > _MAX_METADATA:
        raise InputError(f"{path}: the metadata is over the limit of {_MAX_METADATA:,} characters.")
    try:
        metadata = yaml.load(text, yaml.BaseLoader)  # it builds only strings, so a prefix `no` stays one
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError.at(path, line, f"the metadata is not YAML: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path}: the metadata holds control characters or is nested too deeply.") from None
    prefixes = (metadata.get("curie_map") or {}) if isinstance(metadata, dict) else {}
    if not isinstance(prefixes, dict) or not all(isinstance(each, str) for each in prefixes.values()):
        raise InputError(f"{path}: the curie_map must give one namespace for each prefix.")
    return prefixes


def expand(curie: str, prefixes: Mapping[str, str]) -> str:
    """The IRI that a CURIE stands for; the text itself if its prefix is not declared."""
    prefix, colon, name = curie.partition(":")
    return prefixes[prefix] + name if colon and prefix in prefixes else curie


def local_id(subject: str) -> str:
    """The film's id in a subject: `1` in `ml:1` or in `https://movielens.org/movies/1`."""
    return unquote(re.split("[/#]" if "://" in subject else ":", subject.rstrip("/"))[-1])


def states_identity(predicate: str, modifier: str) -> bool:
    """Whether a row says that its two sides are one film. A row without a predicate does."""
    name = re.sub(r"[\s_>]", "", re.split("[:/#]", predicate)[-1]).lower()
    return modifier.lower() != "not" and (not name or name in _IDENTITIES)
