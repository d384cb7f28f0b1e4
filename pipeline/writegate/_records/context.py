"""What the host knows about a batch."""

from datetime import datetime
from enum import StrEnum

import attrs

from writegate._records.fields import texts
from writegate._scrubbing import VERBATIM


class Scope(StrEnum):
    """Whose work a batch describes. Only the host says which."""

    LEAD = "lead"
    SUBAGENT = "subagent"


def _scope(value: Scope | str) -> Scope:
    if isinstance(value, Scope):
        return value
    return Scope(value)


@attrs.frozen(kw_only=True)
class Evidence:
    """The files that the agent's tools really touched."""

    files_read: tuple[str, ...] = attrs.field(default=(), converter=texts)
    files_modified: tuple[str, ...] = attrs.field(default=(), converter=texts)


@attrs.frozen(slots=False)
class Context:
    """Where a batch comes from. The pipeline fills in `claim_id`."""

    project: str = attrs.field(metadata=VERBATIM)
    content_session_id: str = attrs.field(metadata=VERBATIM)
    scope: Scope = attrs.field(converter=_scope)
    memory_session_id: str | None = attrs.field(default=None, kw_only=True, metadata=VERBATIM)
    session_db_id: int | None = attrs.field(default=None, kw_only=True)
    agent_name: str | None = attrs.field(default=None, kw_only=True)
    agent_id: str | None = attrs.field(default=None, kw_only=True, metadata=VERBATIM)
    agent_type: str | None = attrs.field(default=None, kw_only=True)
    cwd: str | None = attrs.field(default=None, kw_only=True)
    evidence: Evidence | None = attrs.field(default=None, kw_only=True)
    created_at: datetime | None = attrs.field(default=None, kw_only=True, metadata=VERBATIM)
    claim_id: str | None = attrs.field(default=None, kw_only=True, metadata=VERBATIM)
