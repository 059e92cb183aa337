"""Depth values as people save them, turned into uint16 in the rig's unit."""

import numpy as np

from evengait_models.arrays import Array
from evengait_models.errors import InputError

NO_READING = 0
SATURATED = 65535
MAX_UNIT_M = 0.01
"""A coarser unit cannot hold the shape of a leg."""
MAX_RANGE_M = 20
"""No depth camera sees further, and no walker is as near as 20 units. So smaller floats are metres."""
MIN_READINGS = 0.005
"""The share of a frame that must hold readings before it says anything of how the file is encoded."""
SWAPPED_ROUGHNESS = 8
"""Swapping the bytes of real depth makes neighbours differ tens of times more."""

EXPORT_RAW = "Export the camera's raw 16-bit depth instead."


def colourised(what: str = "The frames are") -> InputError:
    return InputError(
        "colourised_depth",
        f"{what} in colour: a colourised preview or the colour camera, with no distances. {EXPORT_RAW}",
    )


def eight_bit(what: str = "The depth has") -> InputError:
    return InputError("eight_bit_depth", f"{what} only 8 bits, so the distances are lost. {EXPORT_RAW}")


def check_type(dtype: np.dtype[np.generic]) -> None:
    if dtype.kind not in "uif" or dtype.itemsize > 8:
        raise InputError("not_depth", f"The frames hold {dtype.name} values, not distances. {EXPORT_RAW}")
    if dtype.itemsize == 1:
        raise eight_bit()


class DepthSamples:
    """Converts the chunks of one recording. The first frame with readings settles how all are encoded."""

    def __init__(self, *, unit_m: float | None, file_unit_m: float | None) -> None:
        if unit_m is not None and not 0 < unit_m <= MAX_UNIT_M:
            raise InputError(
                "bad_depth_unit",
                f"depth_unit_m must be above 0 and at most {MAX_UNIT_M}, not {unit_m:g}. "
                "Use 0.001 for millimetres, and for floating-point metres too, which are converted.",
            )
        self._unit_m = unit_m or file_unit_m
        self._scale = file_unit_m / unit_m if file_unit_m and unit_m else 1.0
        # A camera's own file states its encoding.
        self._settled = file_unit_m is not None
        self._swapped = False

    def convert(self, pixels: Array) -> Array:
        """Give C-ordered uint16 frames. NaN, negative and out-of-range values become "no reading"."""
        for frame in () if self._settled else pixels:
            with np.errstate(invalid="ignore"):
                readings = frame[(frame > 0) & np.isfinite(frame) & (frame != SATURATED)]
            if len(readings) >= MIN_READINGS * frame.size:
                self._settle(frame, readings)
                break
        return self._apply(pixels)

    def _settle(self, frame: Array, readings: Array) -> None:
        self._settled = True
        if frame.dtype.kind == "f" and np.sort(readings)[len(readings) // 2] < MAX_RANGE_M:
            self._scale = self._metres_to_units(readings)
            return
        if frame.dtype.kind != "f" and frame.dtype.itemsize == 2 and _looks_swapped(frame):
            self._swapped = True
            readings = readings.astype(np.uint16).byteswap()
        if float(readings.max()) < 256 and (self._unit_m or 0) < MAX_UNIT_M:
            raise eight_bit("The depth values are all below 256: they have")
        if frame.dtype.kind == "u" and _looks_stretched(readings):
            raise eight_bit("The depth was stretched to 16 bits from")

    def _metres_to_units(self, readings: Array) -> float:
        if readings.max() <= 1:
            raise InputError(
                "normalised_depth",
                f"The depth values lie between 0 and 1: they were scaled, so the distances are lost. "
                f"{EXPORT_RAW}",
            )
        if self._unit_m is None:
            raise InputError("missing_rig", "Depth in floating-point metres needs a rig. Name one.")
        return 1 / self._unit_m

    def _apply(self, pixels: Array) -> Array:
        if self._swapped:
            pixels = pixels.astype(np.uint16).byteswap(inplace=True)
        if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2 and self._scale == 1:
            return np.ascontiguousarray(pixels, np.uint16)
        with np.errstate(invalid="ignore", over="ignore"):
            units = np.multiply(pixels, self._scale, dtype=np.float32, order="C")
            np.rint(units, out=units)
            units[~((units >= 0) & (units <= SATURATED))] = NO_READING
        depth: Array = units.astype(np.uint16)
        return depth


def _looks_swapped(frame: Array) -> bool:
    """True for big-endian samples that were saved as if they were little-endian."""
    stored = frame[:: max(len(frame) // 100, 1)].astype(np.uint16)  # a hundred rows tell
    both = (stored[:, 1:] != NO_READING) & (stored[:, :-1] != NO_READING)

    def steps(image: Array) -> Array:
        sizes: Array = np.abs(np.diff(image.astype(np.int32), axis=1))[both]
        return sizes[sizes > 0]

    as_stored, swapped = steps(stored), steps(stored.byteswap())
    # A drawn scene of a few flat surfaces has only edges, which say nothing.
    if len(as_stored) < 100 or len(np.unique(stored)) < 16:
        return False
    return bool(np.median(as_stored) > SWAPPED_ROUGHNESS * np.median(swapped))


def _looks_stretched(readings: Array) -> bool:
    """Image tools widen 8 bits to 16 by repeating the byte, which multiplies it by 257."""
    return not (readings % 257).any() and len(np.unique(readings)) >= 16
