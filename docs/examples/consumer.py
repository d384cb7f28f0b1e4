"""A third party's own checks, registered in code: prefix dedup, and closures that need a tag."""

import anyio
import attrs

from writegate import Batch, Context, Observation, Pipeline, Reject, Scope, Stage, open_store


async def prefix_dedup(batch: Batch, ctx: Context) -> Batch:
    """The store enforces the key inside its commit, so this stage keeps no state."""
    keyed = [
        o.with_key("prefix_dedup", o.title[:20].casefold()) if o.title else o
        for o in batch.observations
    ]
    return attrs.evolve(batch, observations=keyed)


class ClosureTag(Stage):
    """Work counts as closed only if it names one of the repository's tags."""

    def __init__(self, repo: str) -> None:
        self.repo = repo

    async def __call__(self, batch: Batch, ctx: Context) -> Batch | Reject:
        closures = [o for o in batch.observations if o.type == "closure"]
        if closures:
            listed = await anyio.run_process(["git", "-C", self.repo, "tag", "--list"])
            tags = set(listed.stdout.decode().split())
            if not all(tags & set((o.title or "").split()) for o in closures):
                return Reject("untagged_closure", "name an existing tag in the title")
        return batch


async def main() -> None:
    ctx = Context("shop", "s1", Scope.LEAD)
    async with open_store(":memory:") as store, Pipeline(store) as pipeline:
        pipeline.register(prefix_dedup)
        pipeline.register(ClosureTag("."))
        for kind, title in [
            ("discovery", "The scheduler runs in UTC"),
            ("discovery", "The scheduler runs in UTC, always"),
            ("closure", "Closed as v1.0.0"),
            ("closure", "Closed as v9.9.9"),
        ]:
            outcome = await pipeline.process(Batch([Observation(type=kind, title=title)]), ctx)
            print("outcome:", outcome.status, outcome.reason)


anyio.run(main)
