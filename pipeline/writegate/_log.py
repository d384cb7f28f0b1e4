"""Logging that keeps memory text out. The host configures structlog; the library never does."""

from pathlib import PurePath
from traceback import walk_tb
from typing import Any

import structlog


class Log:
    def __init__(self) -> None:
        self._logger = structlog.get_logger("writegate")
        self._is_bound = False

    def __call__(self, level: str, event: str, /, **fields: Any) -> None:
        self.write(level, event, fields)

    def write(self, level: str, event: str, fields: dict[str, Any]) -> None:
        try:
            if not self._is_bound:
                self._bind()
            getattr(self._logger, level)(event, **fields)
        except Exception:  # A full disk or a closed pipe under the log must not stop settlement.
            return

    def _bind(self) -> None:
        """Where the host lets loggers be cached, go past structlog's proxy, which is not free."""
        if structlog.get_config()["cache_logger_on_first_use"]:
            self._logger = self._logger.bind()
            self._is_bound = True


def error_fields(error: BaseException) -> dict[str, str | None]:
    """An exception's type and place. Its message may quote memory, so it is never logged."""
    place = None
    if frames := list(walk_tb(error.__traceback__)):
        frame, line = frames[-1]
        folder_and_file = PurePath(frame.f_code.co_filename).parts[-2:]
        place = f"{'/'.join(folder_and_file)}:{line}"
    return {"error": type(error).__name__, "error_at": place}
