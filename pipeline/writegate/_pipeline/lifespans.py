"""The resources that stages hold while a chain that has them is in use."""

from contextlib import AsyncExitStack

import anyio
from anyio.abc import TaskGroup

from writegate._concurrency import is_failure
from writegate._log import Log, error_fields
from writegate._protocols import History
from writegate._stage import Stage, name_of


class Lifespan:
    """Holds one stage's lifespan open in a task of its own, as a task group inside it needs."""

    def __init__(self, stage: Stage, log: Log, close_timeout: float) -> None:
        self.stage = stage
        #: The chains that have this stage.
        self.users = 0
        self._log = log
        self._close_timeout = close_timeout
        self._holder: _Holder | None = None

    @property
    def is_open(self) -> bool:
        return self._holder is not None and self._holder.is_open

    async def open(self, tasks: TaskGroup, history: History) -> None:
        """Start the lifespan unless it is running, and raise whatever keeps it from starting."""
        if self._holder is None or self._holder.has_ended:
            self._holder = _Holder(self.stage, self._log)
            tasks.start_soon(self._holder.hold, history)
        await self._holder.wait_until_open()

    def close(self) -> None:
        """Let the lifespan end. One that is still starting is cancelled."""
        if self._holder:
            self._holder.stop(self._close_timeout)
            self._holder = None


class _Holder:
    """One run of a lifespan."""

    def __init__(self, stage: Stage, log: Log) -> None:
        self._stage = stage
        self._log = log
        self.is_open = False
        self.has_ended = False
        self._error: BaseException = TimeoutError("the stage's lifespan did not start in time")
        self._scope = anyio.CancelScope(shield=True)
        self._started = anyio.Event()
        self._unused = anyio.Event()

    async def hold(self, history: History) -> None:
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    await stack.enter_async_context(self._stage.lifespan(history))
                    self.is_open = True
                    self._started.set()
                    await self._unused.wait()
            if self._scope.cancelled_caught:
                self._report(TimeoutError())
        except BaseException as error:
            if not is_failure(error):
                raise
            self._error = error
            self._report(error)
        finally:
            self.is_open = False
            self.has_ended = True
            self._started.set()

    async def wait_until_open(self) -> None:
        await self._started.wait()
        if not self.is_open:
            raise self._error

    def stop(self, close_timeout: float) -> None:
        if self.is_open:
            self._scope.deadline = anyio.current_time() + close_timeout
        else:
            self._scope.cancel()
        self._unused.set()

    def _report(self, error: BaseException) -> None:
        stage = name_of(self._stage)
        self._log("error", "writegate.lifespan_failed", stage=stage, **error_fields(error))
