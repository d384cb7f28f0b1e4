"""The stage with which the contract refuses and fails on demand."""

from writegate import Reject, Stage


class Strict(Stage):
    async def __call__(self, batch, ctx):
        said = repr(batch.observations)
        if "rumour" in said:
            return Reject("unconfirmed", "it is only hearsay")
        if "explodes" in said:
            raise RuntimeError("the stage broke")
        return batch
