"""The stage with which the contract refuses, fails and erases on demand."""

import attrs

from writegate import Batch, Reject, Stage


class Strict(Stage):
    async def __call__(self, batch, ctx):
        said = repr(batch.observations)
        if "rumour" in said:
            return Reject("unconfirmed", "it is only hearsay")
        if "explodes" in said:
            raise RuntimeError("the stage broke")
        if "off the record" in said:
            return Batch(attrs.evolve(each, narrative="") for each in batch.observations)
        return batch
