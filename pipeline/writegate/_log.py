"""Logging that keeps memory text out. The host configures structlog; the library never does."""

from pathlib import PurePath
from traceback import walk_tb
from typing import Any

import structlog


class Log:
    def __init__(self) -> None:
        self._logger = structlog.get_logger("writegate")

    def __call__(self, level: str, event: str, /, **fields: Any) -> None:
        self.write(level, event, fields)

    def write(self, level: str, event: str, fields: dict[str, Any]) -> None:
        try:
            getattr(self._logger, level)(event, **fields)
        except Exception:  # a full disk or a closed pipe under the log must not stop settlement
            return


def error_fields(error: BaseException) -> dict[str, str | None]:
    """An exception's type and place. Its message may quote memory, so it is never logged."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    where = f"{'/'.join(PurePath(places[-1][0]).parts[-2:])}:{places[-1][1]}" if places else None
    return {"error": type(error).__name__, "error_at": where}
