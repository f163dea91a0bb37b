"""Conversions of `state.json` from the formats of earlier releases."""

from typing import Any
from urllib.parse import urlencode


def state_from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 described only the last run, and did not record where its data lay."""
    promotions = [event for event in state["history"] if event["outcome"] != "rejected"]
    latest = {event["name"]: event for event in promotions if event["command"] == "run"}
    graphs = {name: latest[name] for name in state["taxonomies"]}
    inputs: dict[str, Any] = {"links": bool(graphs), "sources": {}, "model": state["model"]}
    for name, event in graphs.items():
        inputs |= event["options"]
        source = event["origin"]["source"]
        asked = {each["url"]: each["default_graphs"] for each in source["endpoints"]}
        inputs["sources"][name] = [
            f"{place}?{urlencode({'default-graph-uri': asked[place]}, doseq=True)}"
            if asked.get(place)
            else place
            for place in source["locations"]
        ]
    deployment = {
        "time": max((event["time"] for event in graphs.values()), default=""),
        "command": "run",
        "dataset": state["dataset"],
        "data": {"content": state["dataset"]},
        "snapshots": {name: event["snapshot"] for name, event in graphs.items()},
        "model": state["model"],
        "settings": state["settings"],
        "inputs": inputs,
    }
    holds: dict[tuple[str, str, str], dict[str, Any]] = {}
    for event in promotions:
        name, command = event["name"], event["command"]
        holds.pop((name, command, event["snapshot"]), None)
        if event["outcome"] == "rollback" and event["previous"]:
            ends = {"restored": event["snapshot"], "withdrawn": event["previous"]}
            holds[name, command, event["previous"]] = {
                "time": event["time"],
                "name": name,
                "command": command,
            } | ends
    return {
        "deployments": [deployment] if state["dataset"] else [],
        "history": state["history"],
        "holds": list(holds.values()),
        "overrides": state["overrides"],
        "links": state["links"],
    }
