"""The package's shape: layers, no import cycles, and public names only between packages."""

import ast
import importlib
import re
from pathlib import Path

import networkx
import pytest

import cinetaxa

PACKAGE = Path(cinetaxa.__file__).parent
ROOT = PACKAGE.parents[1]
[ORDER] = [
    re.findall(r"`(\w+)`", line)
    for line in (ROOT / "CONTRIBUTING.md").read_text("utf-8").splitlines()
    if line.startswith("`storage` →")
]
MODULES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
    if file.name != "__main__.py"
}


def package_of(module):
    """The stage that a module is in; None for the small modules at the top, which all stages share."""
    return next((part for part in module.split(".")[1:2] if part in ORDER), None)


def public_names(package):
    """Each name in a package's stub, with the module that defines it."""
    stub = ast.parse((PACKAGE / package / "__init__.pyi").read_bytes())
    return {
        name.name: f"cinetaxa.{package}.{node.module or name.name}"
        for node in stub.body
        if isinstance(node, ast.ImportFrom)
        for name in node.names
    }


PUBLIC = {package: public_names(package) for package in ORDER if package != "cli"}


def references(source):
    """Dotted names in cinetaxa that a module imports anywhere, or reads off a package that it imported."""
    tree, packages = ast.parse(source), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names if name.name.startswith("cinetaxa."))
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            if node.module.partition(".")[0] == "cinetaxa":
                yield from (f"{node.module}.{name.name}" for name in node.names)
            if node.module == "cinetaxa":
                packages |= {name.asname or name.name: name.name for name in node.names if name.name in ORDER}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in packages:
            yield f"cinetaxa.{packages[node.value.id]}.{node.attr}"


def hidden(module, source):
    """What a module takes from other packages although they do not list it."""
    return [
        name
        for name in references(source)
        if (package := package_of(name)) not in (None, package_of(module))
        and name.count(".") > 1
        and name.split(".", 2)[2] not in PUBLIC[package]
    ] + [name for name in references(source) if re.search(r"\._[^_]", name)]


def defining_module(name):
    if name in MODULES:
        return name
    module, _, attribute = name.rpartition(".")
    return PUBLIC.get(module.removeprefix("cinetaxa."), {}).get(attribute, module)


def cycles(sources):
    graph = networkx.DiGraph(
        (module, defining_module(name)) for module, source in sources.items() for name in references(source)
    )
    return [sorted(found) for found in networkx.strongly_connected_components(graph) if len(found) > 1]


SOURCES = {module: file.read_bytes() for module, file in MODULES.items()}


def test_imports_point_one_way():
    assert {folder.parent.name for folder in PACKAGE.glob("*/__init__.py")} == set(ORDER)
    for module, source in SOURCES.items():
        later = ORDER[ORDER.index(own) + 1 :] if (own := package_of(module)) else ORDER
        assert not [name for name in references(source) if package_of(name) in later], module


def test_no_import_cycle_even_inside_functions_or_for_types():
    assert cycles(SOURCES) == []


def test_packages_use_only_each_others_public_names():
    assert {module: names for module, source in SOURCES.items() if (names := hidden(module, source))} == {}


def test_the_checks_notice_a_cycle_and_a_hidden_name():
    lazy = {"cinetaxa.a": "def f():\n from cinetaxa.b import g", "cinetaxa.b": "from cinetaxa.a import f"}
    assert cycles(lazy) == [["cinetaxa.a", "cinetaxa.b"]]
    assert hidden("cinetaxa.cli.main", "from cinetaxa.rdf.iris import urn") == ["cinetaxa.rdf.iris.urn"]
    assert hidden("cinetaxa.cli.main", "from cinetaxa import rdf\nrdf.iris") == ["cinetaxa.rdf.iris"]


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_name_exists(package):
    module = importlib.import_module(f"cinetaxa.{package}")
    assert module.__all__ and all(hasattr(module, name) for name in module.__all__)


def test_the_version_is_the_same_everywhere():
    for name in ("pyproject.toml", "CITATION.cff", "CHANGELOG.md"):
        assert cinetaxa.__version__ in (ROOT / name).read_text("utf-8")
