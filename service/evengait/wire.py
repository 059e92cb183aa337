"""One depth frame, losslessly compressed, as it is sent and stored.

Each row has the row above subtracted, modulo 2**16. The differences are folded so that small ones of either
sign are small numbers (0, -1, 1, -2 become 0, 1, 2, 3). All low bytes come first, then all high bytes, which
are then nearly all zero. The result is one zstd frame with its size and checksum.
"""

import numpy as np
import zstandard

from evengait_models.arrays import Array
from evengait_models.errors import InputError

_ZSTD = zstandard.ZstdCompressionParameters.from_level(
    1, hash_log=10, min_match=7, window_log=15, write_checksum=1
)
"""What is left after the row delta is sensor noise, in which a longer search for repeats only costs time."""
_BAND_ROWS = 16


def pack_frame(depth: Array) -> bytes:
    """Compress a uint16 frame of shape (rows, columns)."""
    if depth.ndim != 2 or depth.dtype.kind != "u" or depth.dtype.itemsize != 2:
        raise InputError(
            "not_depth", f"A frame must be uint16 rows × columns, not {depth.dtype} of shape {depth.shape}."
        )
    # One allocation, worked on in place: fresh memory for each step would cost as much as the compression.
    delta, spare = np.empty((2, *depth.shape), np.uint16)
    delta[:1] = depth[:1]
    np.subtract(depth[1:], depth[:-1], out=delta[1:])
    np.right_shift(delta.view(np.int16), 15, out=spare.view(np.int16))
    delta += delta
    delta ^= spare
    planes = spare.view(np.uint8).reshape(2, *depth.shape)
    planes[0] = delta
    delta >>= 8
    planes[1] = delta
    return zstandard.ZstdCompressor(compression_params=_ZSTD).compress(planes.data)


def check_frame(data: bytes, rows: int, columns: int) -> bytes:
    """Check a packed frame's size and checksum, and give its two planes. It never expands to more."""
    try:
        if zstandard.frame_content_size(data) != 2 * rows * columns:
            raise InputError("bad_frame", f"The packed frame is not {columns}×{rows} pixels of 16 bits.")
        if not zstandard.get_frame_parameters(data).has_checksum:
            raise InputError("bad_frame", "The packed frame has no checksum. Turn on zstd's checksum flag.")
        return zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise InputError("bad_frame", "The packed frame is damaged. Send or export it again.") from error


def unpack_frame(data: bytes, rows: int, columns: int, out: Array | None = None) -> Array:
    """Undo `pack_frame`, into `out` if it is given."""
    low, high = np.frombuffer(check_frame(data, rows, columns), np.uint8).reshape(2, rows, columns)
    depth: Array = np.left_shift(high, 8, dtype=np.uint16, out=out)
    depth |= low
    depth >>= 1
    signs = (low & 1).view(np.int8)
    signed = depth.view(np.int16)
    signed ^= np.negative(signs, out=signs)
    _sum_down(depth)
    return depth


def _sum_down(image: Array) -> None:
    """np.cumsum walks down one column at a time. Whole rows, in all bands at once, are far faster."""
    for row in range(1, _BAND_ROWS):
        image[row::_BAND_ROWS] += image[row - 1 : -1 : _BAND_ROWS]
    for top in range(_BAND_ROWS, len(image), _BAND_ROWS):
        image[top : top + _BAND_ROWS] += image[top - 1]


def max_packed_bytes(rows: int, columns: int) -> int:
    """The most that `pack_frame` can give: zstd grows pure noise by under 1%."""
    return 2 * rows * columns * 101 // 100 + 128
