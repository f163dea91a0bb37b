"""Whatever is done in whatever order, what is in service is a whole input that passed the gate."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from cinetaxa.workspace import Workspace
from tests.workspace.test_gate import DAMAGED_DATA
from tests.workspace.world import WORDS


class Killed(BaseException):
    pass


def in_service():
    workspace = Workspace()
    graph, dataset = workspace.corpus.graphs["dbpedia"], workspace.dataset
    # The oracle: every undamaged state of the world has all of this, and every damaged one lacks some.
    assert (
        len(dataset.ratings) >= 225 and len(dataset.items) >= 24 and all(dataset.items["genres"] == "Drama")
    )
    assert not graph.taxonomy.orphans and len(graph.people) == len(graph.abstracts) == len(graph.links) >= 24
    assert list(workspace.curated.items) == dataset.items["item"].tolist()
    return workspace.snapshot().id, dataset.ratings.to_csv(), workspace.recommend().to_csv()


def damage_the_source(world, lacking):
    world.source.write_text("".join(line for line in world.triples() if lacking not in line))


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_serves_what_passed_the_gate(cli, world, monkeypatch, seed):
    draw, waiting = random.Random(seed), ["24", "25", "26", "27", "28", "29"]
    cli(*world.without(*waiting).run())
    after = in_service()
    passed = {after}
    rename = Path.replace

    for step in range(16):
        if waiting and draw.random() < 0.4:
            world.add(waiting.pop())
        if draw.random() < 0.3:
            world.edges.add((f"{draw.choice(WORDS[:5])}_films", "Drama_films"))
        world.more_ratings += [(f"user{step}", "0", 5)] * draw.randint(0, 1)
        world.write()
        if draw.random() < 0.25:
            DAMAGED_DATA[draw.choice(list(DAMAGED_DATA))](world.data)
        elif draw.random() < 0.3:
            damage_the_source(world, draw.choice(["director", "abstract", "_films> <http://www.w3.org/2004"]))
        command = draw.choice(
            [world.run(), world.run(), ["update"], ["update"], ["rollback"], ["prune", "--keep", 2]]
        )
        before, renames, committed = after, iter(range(draw.choice([3, 12, 999, 999]))), []

        def rename_until_killed(path, target, renames=renames, committed=committed):
            if next(renames, None) is None:
                raise Killed
            committed += [target] * (Path(target).name == "state.json")
            return rename(path, target)

        code = None
        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", rename_until_killed)
            code = cli(*command).code
        after = in_service()
        if command[0] in ("run", "update") and (code == 0 or (code is None and committed)):
            passed.add(after)
        elif command[0] != "rollback":
            assert after == before
        assert after in passed
