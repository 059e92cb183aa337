"""Operations on one signal over time."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evengait_models.arrays import Array, Bools, Floats
from evengait_models.jit import kernel


def median(values: Floats) -> float:
    """The median, or NaN of nothing. On a few values it is ten times as quick as `np.median`."""
    ordered, n = np.sort(values), len(values)
    return float(ordered[n // 2] + ordered[(n - 1) // 2]) / 2 if n else math.nan


def usual_size(sizes: Floats) -> float:
    """The size below which half of the total is made up. Many small ones do not lower it."""
    ordered = np.sort(sizes)
    return float(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])


def runs(mask: Bools) -> list[slice]:
    """The stretches in which a mask is true."""
    padded = np.concatenate(([False], mask, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def moving_sum(values: Floats, reach: int) -> Floats:
    """The sum of each value and up to `reach` neighbours on either side."""
    return np.convolve(values, np.ones(2 * reach + 1))[reach : reach + len(values)]


def slope(values: Array) -> Floats:
    """The change from row to row, by central differences: `np.gradient` without its overhead."""
    return np.concatenate(
        (values[1:2] - values[:1], (values[2:] - values[:-2]) / 2, values[-1:] - values[-2:-1])
    )


def steady(values: Floats, *, rows: int, within: float) -> Bools:
    """Which rows belong to a stretch of at least `rows` over which the signal's range is `within`."""
    if len(values) < rows:
        return np.zeros(len(values), dtype=bool)
    windows = sliding_window_view(values, rows).T.copy()
    return np.convolve(windows.max(axis=0) - windows.min(axis=0) < within, np.ones(rows)) > 0


@kernel
def zigzag(values: Array, reversal: float) -> Array:
    """The rows of alternating lows and highs that differ by at least `reversal`, both ends included."""
    extremes = np.empty(len(values) + 1, np.int64)
    count = low = high = direction = 0
    for i in range(len(values)):
        if values[i] > values[high]:
            high = i
        if values[i] < values[low]:
            low = i
        if direction <= 0 and values[i] - values[low] >= reversal:
            extremes[count], count, direction, high = low, count + 1, 1, i
        elif direction >= 0 and values[high] - values[i] >= reversal:
            extremes[count], count, direction, low = high, count + 1, -1, i
    if direction:
        extremes[count], count = high if direction > 0 else low, count + 1
    return extremes[:count]


@kernel
def falls_to(values: Array, level: float, start: int, direction: int) -> float:
    """The fractional row at which a signal first falls to a level, going from `start`, or NaN."""
    i = start
    if values[i] <= level:
        return float(i)
    while 0 <= i + direction < len(values):
        if values[i + direction] <= level:
            return float(i + direction * (values[i] - level) / (values[i] - values[i + direction]))
        i += direction
    return np.nan
