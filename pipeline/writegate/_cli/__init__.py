"""The command line."""

from writegate._cli.main import console_main, main, writegate

__all__ = ["console_main", "main", "writegate"]
