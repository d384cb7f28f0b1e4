"""A `Claim` for NATS JetStream messages."""

from writegate._errors import missing_extra

try:
    from nats.aio.msg import Msg
    from nats.js.api import StreamInfo
except ImportError as error:
    raise ImportError(missing_extra("nats", "nats-py")) from error

__all__ = ["JetStreamClaim"]


class JetStreamClaim:
    """`stream` is the result of `stream_info`, fetched when the subscription is made.

    A stream that is deleted and made again counts from 1 again, so its creation time is part of
    the id. Otherwise its new messages would be taken for repeats of the old ones.
    """

    def __init__(self, message: Msg, stream: StreamInfo) -> None:
        metadata = message.metadata
        if stream.config.name != metadata.stream or stream.created is None:
            raise ValueError(f"pass the stream_info of {metadata.stream}, the message's stream")
        self._message = message
        self.id = f"{metadata.stream}/{stream.created.isoformat()}/{metadata.sequence.stream}"
        self.attempt = metadata.num_delivered

    async def confirm(self) -> None:
        # A plain ack is only buffered, and would pass for done even with the server gone.
        await self._message.ack_sync(timeout=10)

    async def release(self, delay: float) -> None:
        await self._message.nak(delay=delay)
