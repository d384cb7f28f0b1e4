"""From a reply to a settled claim."""

from writegate._pipeline.pipeline import Pipeline

__all__ = ["Pipeline"]
