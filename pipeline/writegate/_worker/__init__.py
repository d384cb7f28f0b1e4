"""The worker of a built-in inbox."""

from writegate._worker.attempts import Observer
from writegate._worker.worker import Worker

__all__ = ["Observer", "Worker"]
