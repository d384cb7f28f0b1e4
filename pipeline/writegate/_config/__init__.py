"""Lists of stages, read from a file."""

from writegate._config.config import ApplyTo, Config, Entry, check_apply_to, load_config

__all__ = ["ApplyTo", "Config", "Entry", "check_apply_to", "load_config"]
