"""From a reply to a settled claim."""

from writegate._pipeline.pipeline import Pipeline, Reply

__all__ = ["Pipeline", "Reply"]
