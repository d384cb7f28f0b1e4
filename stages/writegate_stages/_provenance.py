from writegate import Batch, Context, Observation, Reject, Stage
from writegate_stages._actions import ACTIONS, Action, act, listing, one_of
from writegate_stages._paths import is_windows, resolve


class Provenance(Stage):
    """Compare the edits that an observation claims with those that the tools really made.

    A batch without `ctx.evidence` cannot be checked, and passes. See `evidence_from`.
    """

    needs = ("evidence",)

    def __init__(self, *, action: Action = "flag") -> None:
        self._action = one_of("action", action, ACTIONS)

    async def __call__(self, batch: Batch, ctx: Context) -> Batch | Reject:
        if ctx.evidence is None:
            return batch
        edited = {resolve(path, ctx.cwd) for path in ctx.evidence.files_modified}

        def fault(observation: Observation) -> str | None:
            claimed = observation.files_modified
            missing = [path for path in claimed if not _among(resolve(path, ctx.cwd), edited)]
            return f"no tool call edited {listing(missing)}" if missing else None

        findings = ((o, fault(o)) for o in batch.observations)
        return act(self._action, batch, "unsupported_edit", findings)


def _among(claimed: str, edited: set[str]) -> bool:
    return claimed in edited or any(_same_file(claimed, path) for path in edited)


def _same_file(a: str, b: str) -> bool:
    if is_windows(a) or is_windows(b):
        a, b = a.lower(), b.lower()
    # Without a cwd, a relative path can only be held against the end of an absolute one.
    relative, absolute = (b, a) if a.startswith("/") else (a, b)
    return a == b or (absolute.startswith("/") and absolute.endswith(f"/{relative}"))
