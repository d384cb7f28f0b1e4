"""Which stages a pipeline has, configured and registered, and the chains that they make."""

from collections.abc import Mapping

from anyio.abc import TaskGroup

from writegate._config import ApplyTo, Config
from writegate._errors import ConfigError
from writegate._log import Log
from writegate._pipeline.lifespans import Chains, Lifespan
from writegate._protocols import History
from writegate._records import Scope
from writegate._stage import Stage, StageLike, name_of

Configured = Mapping[Scope, list[Stage]]
Registered = list[tuple[StageLike, ApplyTo]]


def build(config: Config | None) -> Configured:
    if not isinstance(config, Config | None):
        raise TypeError("a config comes from load_config(path); add stages with register()")
    return {scope: config.build(scope) if config else [] for scope in Scope}


class Roster:
    def __init__(self, configured: Configured, log: Log) -> None:
        self._configured, self._log = configured, log
        self.registered: Registered = []
        self._lifespans: dict[int, Lifespan] = {}
        self._closed = False
        #: The chains that the next batch gets.
        self.current = self._assemble(configured, [])

    def replace(self, registered: Registered, configured: Configured | None = None) -> None:
        """Nothing changes if a stage is refused."""
        configured = configured or self._configured
        old, self.current = self.current, self._assemble(configured, registered)
        self._configured, self.registered = configured, registered
        old.leave()

    async def reconfigure(self, configured: Configured, tasks: TaskGroup, history: History) -> None:
        """Start the new stages first, so that the old ones stay if that fails."""
        trial = self._assemble(configured, [])
        try:
            await self.open(trial, tasks, history)
            self.replace(self.registered, configured)
        finally:
            trial.leave()

    async def open(self, chains: Chains, tasks: TaskGroup, history: History) -> None:
        for lifespan in chains.all_lifespans:
            if self._closed:
                raise RuntimeError("the pipeline closed during the reload")
            try:
                await lifespan.open(tasks, history)
            except Exception as error:
                name, kind = name_of(lifespan.stage), type(error).__name__
                raise ConfigError(f"the stage {name} cannot start: {kind}: {error}") from error

    def close(self) -> None:
        self._closed = True
        for lifespan in reversed(self._lifespans.values()):
            lifespan.close()

    def _assemble(self, configured: Configured, registered: Registered) -> Chains:
        stages: dict[Scope, list[StageLike]] = {
            scope: [*configured[scope], *(s for s, to in registered if to in ("both", scope))]
            for scope in Scope
        }
        return Chains(stages, self._lifespans, self._log)
