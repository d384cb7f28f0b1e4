"""Which list of files each stage sees."""

import attrs
import pytest

from tests.samples import CTX
from writegate import Batch, Chain, Evidence, Observation, Stage
from writegate._claude_mem.chains import with_real_files

pytestmark = pytest.mark.anyio


class Shortens(Stage):
    async def __call__(self, batch, ctx):
        [observation] = batch.observations
        paths = [path.removeprefix("/shop/") for path in observation.files_modified]
        return Batch([attrs.evolve(observation, files_modified=paths)])


class Checks(Stage):
    needs = ("evidence",)

    async def __call__(self, batch, ctx):
        self.seen = batch.observations[0].files_modified
        return batch


async def test_a_change_to_the_real_files_outlasts_a_check_of_the_claims():
    """The check sees the model's list, and the stages around it the tool call's."""
    checks = Checks()
    stages = with_real_files([Shortens(), checks], lambda: Evidence(files_modified=["/shop/a.py"]))
    result = await Chain(stages).run(Batch([Observation(title="T", files_modified=["b.py"])]), CTX)
    assert (checks.seen, result.observations[0].files_modified) == (("b.py",), ("a.py",))
