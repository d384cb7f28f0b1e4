"""mem0, sync and async, with and without inference."""

import json
from contextlib import closing, contextmanager
from functools import partial

from tests.integrations.mem0.offline import KINDS, done, facts, offline


class Mem0:
    def __init__(self, rig, memory, infer):
        self.rig = rig
        self.memory = memory
        self.infer = infer
        self.texts = rig.texts
        self.everything = rig.everything

    def remember(self, text):
        """The model repeats the text whole, even a secret that it was not shown."""
        self.rig.replies = [facts(text)]
        return json.dumps(done(self.memory.add(text, user_id="ann", infer=self.infer)))

    def update(self, old, new):
        items = done(self.memory.get_all(filters={"user_id": "ann"}))["results"]
        [memory_id] = [item["id"] for item in items if item["memory"] == old]
        return json.dumps(done(self.memory.update(memory_id, new)))


@contextmanager
def host(kind, infer, setup):
    with offline(kind, setup.folder) as rig, closing(setup.gate()) as gate:
        from writegate.integrations.mem0 import GatedMemory

        yield Mem0(rig, GatedMemory(rig.inner, gate), infer)


HOSTS = {
    f"mem0-{kind}-{way}": partial(host, kind, way == "inferred")
    for kind in KINDS
    for way in ("inferred", "verbatim")
}
