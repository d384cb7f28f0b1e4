"""The command line."""

from writegate._cli.main import main, writegate

__all__ = ["main", "writegate"]
