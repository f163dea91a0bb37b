"""Loads an export with PyKEEN, trains TransE for one epoch, and writes what PyKEEN held as JSON.

Run by benchmarks/pykeen_proof.py in PyKEEN's own environment, from the export's `pykeen` folder.
"""

import json
import sys
from pathlib import Path

from pykeen.pipeline import pipeline
from pykeen.triples import TriplesFactory

plain = TriplesFactory.from_path("triples.tsv")
maps = {name: json.loads(Path(f"{name}.json").read_bytes()) for name in ("entity_to_id", "relation_to_id")}
numbered = TriplesFactory.from_path("triples.tsv", **maps)
training, testing = plain.split(0.9, random_state=0)
result = pipeline(training=training, testing=testing, model="TransE", epochs=1, random_seed=0, device="cpu")
held = {
    "counts": {
        "entities": plain.num_entities,
        "relations": plain.num_relations,
        "triples": plain.num_triples,
    },
    "triples": numbered.mapped_triples.tolist(),
    "loss": result.losses[0],
}
Path(sys.argv[1]).write_text(json.dumps(held))
