"""Start a gate when it is first needed, in each process, and stop it."""

import os
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from writegate._gate.blocks import Shared
from writegate._gate.callers import wait_for
from writegate._gate.holds import Holds
from writegate._gate.replacements import Replacements
from writegate._gate.runtime import Runtime
from writegate._log import Log
from writegate._pipeline.reporting import Reporter

_STALL_AFTER = 20


class _Process:
    """All of a gate that the child of a fork must not share with its parent."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holds = Holds()
        self.replacements = Replacements()
        self.reporter = Reporter(Log(), _STALL_AFTER)
        #: The runtime in a thread of the gate's own, and that of an `async with`.
        self.in_thread: Runtime | None = None
        self.on_host_loop: Runtime | None = None


class Lifecycle:
    def __init__(self, new_runtime: Callable[[], Runtime], shadow: bool) -> None:
        self._new_runtime = new_runtime
        self._shadow = shadow
        self._is_closed = False
        #: By process id. A child keeps its parent's, or their clean-up would run in the child.
        self._processes: dict[int, _Process] = {}

    def start(self) -> Shared:
        process = self._process()
        with process.lock:
            self._check_not_closed()
            runtime = process.on_host_loop or process.in_thread
            if runtime is not None and runtime is process.on_host_loop and not runtime.is_open:
                raise RuntimeError("the gate is starting or stopping on its host's event loop")
            if runtime is None or not runtime.is_open:
                runtime = self._new_runtime()
                runtime.start_in_thread()
                process.in_thread = runtime
        return Shared(runtime, process.holds, process.replacements, process.reporter, self._shadow)

    def start_stages(self) -> None:
        """Block until the stages' lifespans are open, or raise `ConfigError`."""
        runtime = self.start().runtime
        if runtime.thread != threading.get_ident():  # On its own loop, they are open already.
            runtime.submit(runtime.gating.start_all).future.result()

    @asynccontextmanager
    async def on_this_loop(self) -> AsyncIterator[None]:
        process = self._process()
        with process.lock:
            self._check_not_closed()
            if process.on_host_loop:
                raise RuntimeError("the gate is inside its `async with` already")
            runtime = process.on_host_loop = self._new_runtime()
        try:
            if earlier := self.stop_thread():  # A stage's lifespan must not be open twice.
                await wait_for(earlier.stopped)
            async with runtime.serve(lazily=False):
                yield
        finally:
            process.on_host_loop = None

    def close(self) -> None:
        with self._process().lock:
            self._is_closed = True
        runtime = self.stop_thread()
        if runtime and runtime.thread != threading.get_ident():
            runtime.stopped.result()

    def stop_thread(self) -> Runtime | None:
        """Ask the gate's own thread to stop, if it has one, and return its runtime."""
        process = self._process()
        runtime = process.in_thread
        process.in_thread = None
        if runtime:
            runtime.stop_thread()
        return runtime

    def _process(self) -> _Process:
        return self._processes.get(os.getpid()) or self._processes.setdefault(
            os.getpid(), _Process()
        )

    def _check_not_closed(self) -> None:
        if self._is_closed:
            raise RuntimeError("the gate is closed; make a new one")
