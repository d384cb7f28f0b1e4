"""Lists of stages, read from a file."""

from writegate._config.config import ApplyTo, Config, Entry, check_apply_to, load_config
from writegate._config.recommended import RECOMMENDED

__all__ = ["RECOMMENDED", "ApplyTo", "Config", "Entry", "check_apply_to", "load_config"]
