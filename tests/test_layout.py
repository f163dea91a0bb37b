import ast
import re
from pathlib import Path

import pytest

import cinetaxa

PACKAGE = Path(cinetaxa.__file__).parent
ROOT = PACKAGE.parents[1]
[ORDER] = [
    re.findall(r"`(\w+)`", line)
    for line in (ROOT / "CONTRIBUTING.md").read_text("utf-8").splitlines()
    if "→" in line
]


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_imports_point_one_way():
    assert {folder.parent.name for folder in PACKAGE.glob("*/__init__.py")} == set(ORDER)
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}:
        own = file.relative_to(PACKAGE).parts[0]
        later = ORDER[ORDER.index(own) + 1 :] if own in ORDER else ORDER
        for name in imported(file):
            assert name.split(".")[:2] not in [["cinetaxa", package] for package in later], (file, name)


@pytest.mark.parametrize("package", [name for name in ORDER if name != "cli"])
def test_every_public_name_exists(package):
    module = __import__(f"cinetaxa.{package}", fromlist=["__all__"])
    assert module.__all__ and all(hasattr(module, name) for name in module.__all__)


def test_the_version_is_the_same_everywhere():
    for name in ("pyproject.toml", "CITATION.cff", "CHANGELOG.md"):
        assert cinetaxa.__version__ in (ROOT / name).read_text("utf-8")
