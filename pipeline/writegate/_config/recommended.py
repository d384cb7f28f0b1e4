"""The stages of a command that is given no config."""

from writegate._config.config import Config, Entry

RECOMMENDED = Config(
    (Entry("writegate_stages:Redact"), Entry("writegate_stages:Dedup")), "the default stages"
)
