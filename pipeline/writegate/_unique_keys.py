"""The unique keys that stages attach to observations, and the conflicts between them."""

from collections.abc import Mapping

import attrs

from writegate._records import Batch, Context, Dropped, Observation, digest


def keys_of(observation: Observation, ctx: Context) -> dict[str, str]:
    """An observation's keys as a store knows them, each with the name it was attached under."""
    return {digest(ctx.project, key): name for name, key in observation._keys}


def without_conflicts(batch: Batch, ctx: Context, taken: Mapping[str, int]) -> Batch:
    """Drop each observation with a key that is `taken`, or that an earlier one here has."""
    kept, dropped = [], []
    here: set[str] = set()
    for observation in batch.observations:
        keys = keys_of(observation, ctx) if observation._keys else {}
        for key, name in keys.items():
            if key in taken or key in here:
                earlier = f"observation #{taken[key]}" if key in taken else "one in this batch"
                dropped.append(Dropped(observation, "duplicate", f"repeats {earlier}", name))
                break
        else:
            kept.append(observation)
            here.update(keys)
    if not dropped:
        return batch
    return attrs.evolve(batch, observations=kept, dropped=(*batch.dropped, *dropped))
