"""The door for a memory that the host owns."""

from writegate._gate.decision import Decision
from writegate._gate.gate import Gate

__all__ = ["Decision", "Gate"]
