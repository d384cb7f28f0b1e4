from writegate import Batch, Context, Observation, Reject, Stage
from writegate_stages._actions import ACTIONS, Action, act, listing, one_of
from writegate_stages._edited_files import EditedFiles
from writegate_stages._pacing import Pacer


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
        pacer = Pacer()
        edited = EditedFiles(ctx.cwd, pacer)
        await edited.add(ctx.evidence.files_modified)
        faults = [await _fault(observation, edited) for observation in batch.observations]
        return await act(self._action, batch, "unsupported_edit", faults, pacer)


async def _fault(observation: Observation, edited: EditedFiles) -> str | None:
    missing = [path for path in observation.files_modified if not await edited.includes(path)]
    if not missing:
        return None
    return f"no tool call edited {listing(missing)}"
