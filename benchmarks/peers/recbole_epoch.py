"""Loads an export with RecBole, trains for one epoch, and writes what RecBole held as JSON.

Run by benchmarks/recbole_proof.py in RecBole's own environment, from the export's `recbole` folder.
"""

import json
import sys
from pathlib import Path

from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

configuration, model_name, epochs, result = sys.argv[1:]
del sys.argv[1:]  # RecBole reads the command line too
overrides = {"epochs": int(epochs), "use_gpu": False, "show_progress": False}
config = Config(model_name, config_file_list=[configuration], config_dict=overrides)
init_seed(config["seed"], config["reproducibility"])
dataset = create_dataset(config)
train, validation, test = data_preparation(config, dataset)


def pairs(loader):
    part = loader.dataset
    columns = (part.id2token(field, part.inter_feat[field].numpy()) for field in ("user_id", "item_id"))
    return list(zip(*(map(int, column) for column in columns), strict=True))


def histories(loader):
    part = loader.dataset
    rows = zip(part.inter_feat["item_id_list"].numpy(), part.inter_feat["item_length"].tolist(), strict=True)
    return [list(map(int, part.id2token("item_id", films[:length]))) for films, length in rows]


general = getattr(train, "general_dataloader", train)
held = {"parts": {"train": pairs(general), "validation": pairs(validation), "test": pairs(test)}}
if hasattr(dataset, "kg_feat"):
    held |= {
        "triples": len(dataset.kg_feat),
        "entities": dataset.entity_num - 1,
        "linked": len(dataset.item2entity),
    }
if "item_id_list" in dataset.inter_feat:
    held["histories"] = histories(test)
if "label" in dataset.inter_feat:
    held["positive"] = int(dataset.inter_feat["label"].sum())
if config["epochs"]:
    model = get_model(model_name)(config, general.dataset).to(config["device"])
    trainer = get_trainer(config["MODEL_TYPE"], model_name)(config, model)
    trainer.fit(train, saved=False)
    held["loss"] = float(trainer.train_loss_dict[0])
    held["metrics"] = {
        name: float(value) for name, value in trainer.evaluate(test, load_best_model=False).items()
    }
Path(result).write_text(json.dumps(held))
