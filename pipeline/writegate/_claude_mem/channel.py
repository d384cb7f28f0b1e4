"""The wrapper's standard input and output, which are claude-mem's."""

import os
from collections.abc import AsyncIterator
from contextlib import suppress

import anyio

from writegate._claude_mem import frames
from writegate._claude_mem.frames import Frame

_CHUNK = 64 * 1024


class Channel:
    def __init__(self, input_descriptor: int, output_descriptor: int) -> None:
        self._input = input_descriptor
        self._output = output_descriptor
        self.lines = frames.lines(self._chunks())

    def forward(self, line: bytes) -> None:
        """A worker that has died reads nothing. Its results are then stored without it."""
        with suppress(ConnectionError), open(self._output, "wb", closefd=False) as stream:
            stream.write(line)

    def send(self, frame: Frame) -> None:
        self.forward(frames.encode(frame))

    def say(self, text: str) -> None:
        self.send(frames.said(text))

    async def wait_for_end(self) -> None:
        async for _ in self._chunks():
            pass

    async def _chunks(self) -> AsyncIterator[bytes]:
        while True:
            await anyio.wait_readable(self._input)
            try:
                chunk = os.read(self._input, _CHUNK)
            except ConnectionError:
                return
            if not chunk:
                return
            yield chunk
