"""Small literal readers, each with the rules by which the real loader parses, and drops, what it is given.

Each returns the parts that the loader ends up with, as lists of (user, item) in the export's ids.
"""

import json
from collections import Counter
from urllib.parse import unquote

import numpy as np
import pandas as pd
import yaml


def id_map(folder, name):
    return pd.read_csv(folder / "ids" / f"{name}.tsv", sep="\t", dtype=str, keep_default_na=False)


def originals(folder, name):
    """The exact ids, which end the IRIs."""
    return [unquote(iri.rpartition(":")[2]) for iri in id_map(folder, name)["iri"]]


def atomic(path, columns):
    header = dict(cell.split(":") for cell in path.read_text("utf-8").partition("\n")[0].split("\t"))
    assert set(header.values()) <= {"token", "token_seq", "float", "float_seq"}
    types = {f"{name}:{header[name]}": float if header[name] == "float" else str for name in columns}
    table = pd.read_csv(path, delimiter="\t", usecols=list(types), dtype=types, engine="python")
    return table.set_axis([cell.partition(":")[0] for cell in table], axis=1)


def recbole_tables(folder, kind=""):
    [name] = (path.name for path in (folder / "recbole").iterdir() if path.is_dir())
    file = folder / "recbole" / f"{name}{kind}.yaml"
    config = yaml.safe_load(file.read_bytes())
    name, columns = config["dataset"], config["load_col"]
    files = file.parent / config["data_path"] / name
    tables = {kind: atomic(files / f"{name}.{kind}", columns[kind]) for kind in ("item", "kg", "link")}
    frozen = config.get("benchmark_filename", [])
    parts = zip(("train", "validation", "test"), frozen, strict=False)
    names = {part: f"{name}.{suffix}.inter" for part, suffix in parts} or {"all": f"{name}.inter"}
    return tables, {part: atomic(files / file, columns["inter"]) for part, file in names.items()}


def recbole(folder):
    tables, parts = recbole_tables(folder)
    entities = {*tables["kg"]["head_id"], *tables["kg"]["tail_id"]}
    item_of = {entity: item for item, entity in tables["link"].to_numpy()}
    usable = {item for entity, item in item_of.items() if entity in entities} & set(tables["item"]["item_id"])
    return {
        part: [
            (int(user), int(item)) for user, item in rows[["user_id", "item_id"]].to_numpy() if item in usable
        ]
        for part, rows in parts.items()
    }


def elliot_features(folder, rated, threshold=None):
    """ChainedKG: each rated film's chains, for the films that keep any."""
    [file] = (folder / "elliot").glob("*.yml")
    plain, chained = yaml.safe_load(file.read_bytes())["experiment"]["data_config"]["side_information"]
    assert plain["attribute_file"] == chained["map"]

    def lines(key):
        with (file.parent / chained[key]).open(encoding="utf-8") as stream:
            return [line.split("\t") for line in stream]

    held = {int(item): set(map(int, features)) for item, *features in lines("map") if int(item) in rated}
    chains = {int(cells[0]): tuple(cells[1][1:-2].split("><")) for cells in lines("features")}
    properties = [line.rstrip("\n") for [line] in lines("properties") if line[0] != "#"]
    films = Counter(feature for features in held.values() for feature in features)
    least = chained.get("threshold", 10) if threshold is None else threshold
    kept = {feature for feature, n in films.items() if n > least and chains[feature][0] in properties}
    return {item: {chains[f] for f in features & kept} for item, features in held.items() if features & kept}


def elliot_tables(folder):
    [file] = (folder / "elliot").glob("*.yml")
    data = yaml.safe_load(file.read_bytes())["experiment"]["data_config"]
    keys = {"fixed": {part: part for part in ("train", "validation", "test")}, "dataset": {"all": "dataset"}}
    names = ["user", "item", "rating", "timestamp"]
    return {
        part: pd.read_csv(file.parent / data[f"{key}_path"], sep="\t", header=None, names=names)
        for part, key in keys[data["strategy"]].items()
    }


def elliot(folder, threshold=None):
    parts = elliot_tables(folder)
    described = elliot_features(folder, set(pd.concat(parts.values())["item"]), threshold)
    users = set(next(iter(parts.values()))["user"])
    return {
        part: [(u, i) for u, i in rows[["user", "item"]].to_numpy().tolist() if i in described and u in users]
        for part, rows in parts.items()
    }


def kgat_lists(path):
    rows = [[int(cell) for cell in line.strip().split(" ")] for line in path.read_text().splitlines()]
    by_user = {user: set(items) for user, *items in rows}
    return [(user, item) for user, items in by_user.items() for item in items]


def kgat_graph(folder):
    return np.unique(np.loadtxt(folder / "kg_final.txt", dtype=np.int32), axis=0)


def kgat(folder):
    folder = folder / "kgat"
    train, test = kgat_lists(folder / "train.txt"), kgat_lists(folder / "test.txt")
    assert max(item for _, item in train + test) <= kgat_graph(folder)[:, [0, 2]].max()
    if not (folder / "validation").exists():
        return {"all": train + test}
    inner, validation = (kgat_lists(folder / "validation" / name) for name in ("train.txt", "test.txt"))
    for known, tested in (train, test), (inner, validation):  # KGAT-pytorch looks each test user up
        assert {user for user, _ in tested} <= {user for user, _ in known}
    rest, users = set(train) - set(inner), {user for user, _ in inner}
    assert set(validation) == {pair for pair in rest if pair[0] in users}
    return {"train": inner, "validation": list(rest), "test": test}


def pykeen(folder):
    entities, relations = (
        json.loads((folder / f"pykeen/{kind}_to_id.json").read_bytes()) for kind in ("entity", "relation")
    )
    triples = pd.read_csv(
        folder / "pykeen/triples.tsv", sep="\t", dtype=str, header=None, keep_default_na=False
    )
    return np.array([(entities[h], relations[r], entities[t]) for h, r, t in triples.to_numpy()])


def parquet(folder):
    ratings = pd.read_parquet(folder / "parquet" / "ratings.parquet")
    parts = ratings.groupby("part") if "part" in ratings else [("all", ratings)]
    return {part: list(map(tuple, rows[["user", "item"]].to_numpy().tolist())) for part, rows in parts}


LOADERS = {"recbole": recbole, "elliot": elliot, "kgat": kgat, "parquet": parquet}


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
