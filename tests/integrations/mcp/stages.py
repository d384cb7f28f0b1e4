"""Stages that the proxy's tests name in a config."""

import os
import subprocess
from pathlib import Path

import anyio
import attrs

from writegate import Batch, Reject, Stage

print("a module that prints when it is imported")


class Strict(Stage):
    async def __call__(self, batch, ctx):
        said = batch.observations[0].narrative
        if "rumour" in said:
            return Reject("unconfirmed", "it is only hearsay")
        if "explodes" in said:
            raise RuntimeError("the stage broke")
        if "!!!" in said:
            calm = attrs.evolve(batch.observations[0], narrative=said.replace("!!!", ""))
            return Batch([calm])
        return batch


class Noisy(Stage):
    async def __call__(self, batch, ctx):
        print("printed by a stage")
        os.write(1, b"written by a stage\n")
        subprocess.run(["sh", "-c", "cat; echo echoed by a subprocess"], check=True)
        return batch


class Slow(Stage):
    """Holds a slow item from when it makes the file `judging` until the file `go` appears."""

    async def __call__(self, batch, ctx):
        if "slow" in batch.observations[0].narrative:
            Path("judging").touch()
            while not Path("go").exists():
                await anyio.sleep(0.005)
        return batch


class BrokenScrubber(Stage):
    async def __call__(self, batch, ctx):
        return batch

    def scrub(self, text):
        if "poison" in text:
            raise ValueError(text)
        return text
