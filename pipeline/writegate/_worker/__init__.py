"""The worker of a built-in inbox."""

from writegate._worker.worker import Observer, Worker

__all__ = ["Observer", "Worker"]
