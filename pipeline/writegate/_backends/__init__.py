"""The one seam between the pipeline and whatever stores its batches."""

from writegate._backends.choice import choose_backend
from writegate._backends.protocol import Backend, Commit

__all__ = ["Backend", "Commit", "choose_backend"]
