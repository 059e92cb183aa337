"""What a stream's sender and the service agree on. docs/streams.md gives it for other languages."""

import math
import struct
import zlib

RAW, PNG, PACKED = 0, 1, 2
MEDIA_TYPES = {RAW: "application/octet-stream", PNG: "image/png", PACKED: "application/x-evengait-frame"}

MESSAGE_HEAD = struct.Struct("<IdI")
"""What precedes a frame in a WebSocket message: its number, its time in seconds and its encoding."""

MESSAGE_LENGTH = struct.Struct("<I")
GROUP_FRAMES = 16
"""A request may hold so many messages, each after its length."""

MIN_INTERVAL_S = 0.0005
"""Half the interval of the fastest rate that any recording may have."""
MAX_TIME_S = 1e11
"""Seconds since 1970 are below it, and milliseconds since 1970 are not."""

TICK_S = 0.5
"""A stream is scored at the first frame of each tick of its own clock. The frames before it can wait."""


def ticks(stream_id: str, before_s: float, time_s: float) -> bool:
    """Each stream has a phase of its own, or cameras that start together would all be scored at once."""
    phase = zlib.crc32(stream_id.encode()) / 2**32
    return math.floor(time_s / TICK_S + phase) > math.floor(before_s / TICK_S + phase)
