"""The `Attest` stage."""

from writegate_stages._attest.stage import Attest

__all__ = ["Attest"]
