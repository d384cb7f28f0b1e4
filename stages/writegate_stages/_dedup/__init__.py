"""The `Dedup` stage."""

from writegate_stages._dedup.stage import Dedup

__all__ = ["Dedup"]
