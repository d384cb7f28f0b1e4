import os
from collections.abc import Iterable
from pathlib import Path

import structlog
from pathspec import GitIgnoreSpec

from writegate import Batch, Context, Observation, Reject, Stage
from writegate_stages._actions import ACTIONS, Action, act, listing, one_of, text_list
from writegate_stages._pacing import Pacer
from writegate_stages._paths import LONGEST_PATH, is_windows, resolve


class PlanScope(Stage):
    """Require `files_modified` to lie in the plan.

    Patterns are gitignore-style and relative to `root`, by default the context's `cwd`. `plan`
    names a file of further allowed patterns, which is read again when it changes. With only
    `deny`, all else under the root is allowed.
    """

    def __init__(
        self,
        *,
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = (),
        root: str | os.PathLike[str] | None = None,
        plan: str | os.PathLike[str] | None = None,
        action: Action = "flag",
    ) -> None:
        self._action = one_of("action", action, ACTIONS)
        denied = text_list("deny", deny)
        if allow is None and plan is None and not denied:
            raise ValueError("give allow, deny or plan")
        everything = () if plan else ("**",)
        self._inline = everything if allow is None else text_list("allow", allow)
        self._allow, self._deny = _Patterns(self._inline), _Patterns(denied)
        self._root = None if root is None else resolve(os.path.expanduser(root), str(Path.cwd()))  # noqa: PTH111
        self._plan = None if plan is None else Path(plan).expanduser().absolute()
        self._plan_version: object = None
        self._read_plan()

    async def __call__(self, batch: Batch, ctx: Context) -> Batch | Reject:
        try:
            self._read_plan()
        except (OSError, ValueError) as error:  # it may be in the middle of being saved
            log = structlog.get_logger("writegate")
            log.warning("writegate.cannot_check", stage="PlanScope", error=type(error).__name__)
        base = self._root
        if ctx.cwd:
            base = resolve(ctx.cwd, self._root)
        pacer = Pacer()
        faults = [await self._fault(o, base, pacer) for o in batch.observations]
        return await act(self._action, batch, "out_of_scope", faults, pacer)

    def _read_plan(self) -> None:
        if self._plan is None:
            return
        stat = self._plan.stat()
        version = (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
        if version != self._plan_version:
            lines = self._plan.read_text(encoding="utf-8-sig").splitlines()
            self._allow = _Patterns([*self._inline, *map(str.strip, lines)])
            self._plan_version = version

    async def _fault(self, observation: Observation, base: str | None, pacer: Pacer) -> str | None:
        outside = []
        for path in observation.files_modified:
            await pacer.pause_if_due()
            if not self._covers(path, base):
                outside.append(path)
        if not outside:
            return None
        detail = f"outside the plan: {listing(outside)}"
        if base is None:
            detail += " (with no root or cwd, no absolute path is in it)"
        return detail

    def _covers(self, path: str, base: str | None) -> bool:
        """`base` is the folder that a relative path starts from."""
        if len(path) > LONGEST_PATH:
            return False
        root = self._root or base
        path = resolve(path, base)
        fold = bool(root and is_windows(root))
        if root and root != ".":
            root = root.rstrip("/") + "/"
            if not (path.lower().startswith(root.lower()) if fold else path.startswith(root)):
                return False
            path = path[len(root) :]
        elif path.startswith(("/", "../")) or path == "..":
            return False
        return self._allow.match(path, fold) and not self._deny.match(path, fold)


class _Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        lines = [line.removeprefix(".") if line.startswith("./") else line for line in lines]
        self._is_empty = not lines
        self._exact = GitIgnoreSpec.from_lines(lines)
        self._folded = GitIgnoreSpec.from_lines(line.lower() for line in lines)

    def match(self, path: str, fold: bool) -> bool:
        if self._is_empty:
            return False
        return self._folded.match_file(path.lower()) if fold else self._exact.match_file(path)
