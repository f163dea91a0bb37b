"""Runs the manual's examples: each page in its own copy of the folder that the demo leaves."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cinetaxa.cli.main import main
from cinetaxa.workspace import Workspace

ROOT = Path(os.environ.get("CINETAXA_MANUAL") or Path(__file__).parents[1])
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    return [(kind, code) for kind, code in BLOCK.findall(page.read_text("utf-8")) if kind in ("sh", "python")]


@pytest.fixture(scope="module")
def after_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "-w", str(folder / "cinetaxa-workspace")]) == 0
    return folder


def run_shell(code):
    lines = [
        shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines() if "<<" not in code
    ]
    if lines and not re.search(r"[|>$*;&]", code) and all(words[:1] in ([], ["cinetaxa"]) for words in lines):
        # Plain commands run in this process, which saves a start-up each.
        for words in filter(None, lines):
            assert main(words[1:]) == 0, words
        return
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-euc", code], env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, after_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(after_demo, tmp_path / "page"))
    names = {}
    for kind, code in examples(page):
        run_shell(code) if kind == "sh" else exec(compile(code, page.name, "exec"), names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs/write_commands.py"))


def test_the_command_reference_is_current(generator):
    assert generator["PAGE"].read_text("utf-8") == generator["reference"](), "Run `make docs`."


def test_every_argument_and_option_is_explained(generator):
    unexplained = [
        (name, parameter.name)
        for name, command in generator["commands"]()
        for parameter in command.params
        if not parameter.hidden and not (parameter.help or "").partition("[default")[0].strip()
    ]
    assert not unexplained


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme]


def test_the_demo_shows_a_tree_links_a_reason_and_a_report(cli, after_demo):
    shutil.copytree(after_demo / "cinetaxa-workspace", "cinetaxa-workspace")
    outcome = cli("demo")
    for shown in (
        "simulated",
        "Cyberpunk",
        "resource/Alien_(film)",
        "Psycho (1998) stays unlinked",
        "←",
    ):
        assert shown in outcome.out
    quoted = dict(BLOCK.findall((ROOT / "README.md").read_text("utf-8")))["text"]
    # Without the rank, since another processor may reorder close films.
    assert not [line for line in quoted.splitlines() if line.lstrip("1. ") not in outcome.out]
    assert "simulated" in Path("cinetaxa-workspace/report.html").read_text("utf-8")


def test_the_demo_leaves_a_users_data_in_service(cli, tmp_path):
    from tests.workspace.world import World

    cli(*World(tmp_path / "own").write().run())
    assert "-w cinetaxa-workspace/demo" in cli("demo").out
    assert len(Workspace().dataset.items) == 30


def test_a_tag_models_explanation_names_the_shared_tags(after_demo):
    workspace = Workspace(after_demo / "cinetaxa-workspace")
    table = workspace.recommend(liked="Blade Runner (1982)", model="tags-collaborative", n=1, explain=True)
    assert "cyberpunk" in table["tags"][0] or "dystopia" in table["tags"][0]
