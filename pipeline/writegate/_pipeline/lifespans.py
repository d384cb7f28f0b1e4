"""The chains in use, and the resources that their stages hold."""

from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack

import anyio
from anyio.abc import TaskGroup

from writegate._chain import Chain
from writegate._log import Log, error_fields
from writegate._protocols import History
from writegate._records import Scope
from writegate._stage import Stage, StageLike, name_of, overrides

_CLOSE_TIMEOUT = 30


class Lifespan:
    """Holds one stage's lifespan open in a task of its own, as a task group inside it needs."""

    def __init__(self, stage: Stage, log: Log) -> None:
        self.stage, self._log = stage, log
        self.users = 0
        self.is_open = False
        self._opened: anyio.Event | None = None
        self._error: Exception | None = None
        self._scope: anyio.CancelScope | None = None
        self._unused: anyio.Event | None = None

    async def open(self, tasks: TaskGroup, history: History) -> None:
        if self.is_open:
            return
        if self._opened is None:
            self._opened, self._unused = anyio.Event(), anyio.Event()
            self._scope = anyio.CancelScope(shield=True)
            tasks.start_soon(self._hold, history, self._scope, self._opened, self._unused)
        await self._opened.wait()
        if not self.is_open:
            raise self._error or TimeoutError("the stage's lifespan did not start")

    def close(self) -> None:
        if self._scope and self._unused:
            self._scope.deadline = anyio.current_time() + (_CLOSE_TIMEOUT if self.is_open else 0)
            self._unused.set()

    async def _hold(
        self, history: History, scope: anyio.CancelScope, opened: anyio.Event, unused: anyio.Event
    ) -> None:
        try:
            with scope:
                async with AsyncExitStack() as stack:
                    await stack.enter_async_context(self.stage.lifespan(history))
                    self.is_open = True
                    opened.set()
                    await unused.wait()
        except Exception as error:
            self._error = error
            stage = name_of(self.stage)
            self._log("error", "writegate.lifespan_failed", stage=stage, **error_fields(error))
        finally:
            # The next batch that needs this stage tries again.
            self.is_open, self._opened = False, None
            opened.set()


class Chains:
    """The two chains as they stood at one moment. Batches keep theirs through a reload."""

    def __init__(
        self, stages: Mapping[Scope, Iterable[StageLike]], known: dict[int, Lifespan], log: Log
    ) -> None:
        self.by_scope = {scope: Chain(stages[scope]) for scope in Scope}
        self._known = known
        self.lifespans = {
            scope: [
                known.setdefault(id(stage), Lifespan(stage, log))
                for stage in chain.stages
                if overrides(stage, "lifespan")
            ]
            for scope, chain in self.by_scope.items()
        }
        self.all_lifespans = [each for group in self.lifespans.values() for each in group]
        for lifespan in self.all_lifespans:
            lifespan.users += 1
        #: The batches under way, and the pipeline itself until it replaces these chains.
        self.users = 1

    def leave(self) -> None:
        self.users -= 1
        if self.users:
            return
        for lifespan in reversed(self.all_lifespans):
            lifespan.users -= 1
            if not lifespan.users:
                del self._known[id(lifespan.stage)]
                lifespan.close()
