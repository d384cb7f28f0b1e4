"""The `Redact` stage."""

from writegate_stages._redact.stage import Redact

__all__ = ["Redact"]
