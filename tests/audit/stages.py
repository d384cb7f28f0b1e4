"""Stages that do what the built-in ones never do."""

import json
from pathlib import Path

import attrs

from writegate import Batch, Stage

REDACT = "writegate_stages:Redact"
DEDUP = "writegate_stages:Dedup"


def configured(*stages):
    """The option for a config of these stages: classes, names or entries."""
    entries = [f"{__name__}:{each.__name__}" if callable(each) else each for each in stages]
    Path("gate.json").write_text(json.dumps({"stages": entries}))
    return "--config", "gate.json"


class Crashes(Stage):
    async def __call__(self, batch, ctx):
        raise RuntimeError("no model")


class CannotScrub(Stage):
    async def __call__(self, batch, ctx):
        return batch

    def scrub(self, text):
        if "poison" in text:
            raise RuntimeError("cannot scrub")
        return text


class HidesNames(Stage):
    async def __call__(self, batch, ctx):
        return batch

    def scrub(self, text):
        return text.replace("Ann", "<name>")


class DropsGossip(Stage):
    """Drops an observation or a summary that is gossip, and a fact that is."""

    async def __call__(self, batch, ctx):
        if batch.summary and "gossip" in str(batch.summary):
            return batch.drop_summary("gossip")
        for observation in batch.observations:
            if "gossip" in f"{observation.title} {observation.narrative}":
                return batch.drop(observation, "gossip")
            if "gossip" in observation.facts:
                return batch.drop_fact(observation, "gossip", "gossip")
        return batch


class Spells(Stage):
    async def __call__(self, batch, ctx):
        [old] = batch.observations
        narrative = old.narrative and old.narrative.replace("teh", "the")
        return Batch([attrs.evolve(old, narrative=narrative)])


class Splits(Stage):
    async def __call__(self, batch, ctx):
        [old] = batch.observations
        return Batch([attrs.evolve(old, facts=[fact]) for fact in old.facts])


class WritesToNotes(Stage):
    async def __call__(self, batch, ctx):
        Path("notes.md").write_text("newer")
        return batch
