"""The stride time of a side view, from how long the legs' outline takes to repeat itself.

A pass across a picture holds few landings, and one that is mistimed, missed or made up moves their mean by
several percent. Here every frame has a small say, also in passes that are too short for a bout.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from evengait_models.arrays import Floats
from evengait_models.gait.grid import MAX_GAP_S
from evengait_models.gait.series import median
from evengait_models.gait.tracks import Tracks
from evengait_models.gait.walk import Steps

STEP_ROWS = 24
"""The outline is resampled to this many rows a step, so that a slower walk is treated just the same."""
SMOOTHING_ROWS = 1.5
SHARES = np.linspace(0.7, 1.4, 701)
"""The stride times that are tried, as shares of the landings' median. Neither half nor double is among them."""
OUTLIER = 0.1
"""In body heights. Beyond this, a difference between two outlines counts by its logarithm."""
STEADY = (0.65, 0.85)
"""The shares of the usual speed over which a frame comes to count. Slower, the walker starts, stops or turns."""
MIN_PAIRS = 0.15
"""A time that leaves under this share of the most pairs of frames could match by chance."""


def stride_time(tracks: Tracks, steps: Steps) -> float | None:
    """The time at which the outline is most like itself, compared both a step and a stride later.

    None if there is no outline, or it repeats at no time near that of the landings.
    """
    timed_s = steps.duration_s[np.isfinite(steps.duration_s)]
    if tracks.outline is None or len(timed_s) < 2:
        return None
    guess_s = median(timed_s[1:] + timed_s[:-1])
    columns = np.column_stack([tracks.trunk[:, 0], tracks.outline])
    if not (stretches := _stretches(tracks.times_s, columns, guess_s / 2 / STEP_ROWS)):
        return None
    outlines = [gaussian_filter1d(s[:, 1:], SMOOTHING_ROWS, axis=0, mode="nearest") for s in stretches]
    weights = _steadiness([stretch[:, 0] for stretch in stretches])
    unlikeness, pairs = np.zeros((2, len(SHARES)))
    for rows in (STEP_ROWS, 2 * STEP_ROWS):
        lags = np.arange(int(rows * SHARES[0]) - 1, int(rows * SHARES[-1]) + 3)
        sums, counts = CubicSpline(lags, [_compared(outlines, weights, lag) for lag in lags])(rows * SHARES).T
        unlikeness, pairs = unlikeness + sums, pairs + counts
    tried = np.flatnonzero(pairs > max(MIN_PAIRS * pairs.max(), STEP_ROWS / 4))
    if not len(tried):
        return None
    best = tried[np.argmin(unlikeness[tried] / pairs[tried])]
    return float(guess_s * SHARES[best]) if tried[0] < best < tried[-1] else None


def _stretches(times_s: Floats, columns: Floats, interval_s: float) -> list[Floats]:
    """Each stretch that was seen for long enough to compare, evenly resampled."""
    seen, stretches = np.flatnonzero(np.isfinite(columns).all(axis=1)), []
    for rows in np.split(seen, np.flatnonzero(np.diff(times_s[seen]) > MAX_GAP_S) + 1):
        if len(rows) and np.ptp(times_s[rows]) > interval_s * STEP_ROWS / 2:
            even_s = np.arange(times_s[rows[0]], times_s[rows[-1]], interval_s)
            stretches.append(np.column_stack([np.interp(even_s, times_s[rows], c) for c in columns[rows].T]))
    return stretches


def _steadiness(paths: list[Floats]) -> list[Floats]:
    """From 0 to 1 for each row. The usual speed is that of half the way, which no standing can lower."""
    speeds = [np.abs(uniform_filter1d(np.gradient(path), STEP_ROWS)) for path in paths]
    ordered = np.sort(np.concatenate(speeds))
    usual = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]
    return [np.interp(speed, usual * np.array(STEADY), (0, 1)) for speed in speeds]


def _compared(outlines: list[Floats], weights: list[Floats], lag: int) -> tuple[float, float]:
    """How unlike the rows are that lie so far apart, in all, and how many such pairs count."""
    total = pairs = 0.0
    for outline, weight in zip(outlines, weights, strict=True):
        both = weight[lag:] * weight[:-lag]
        total += both @ np.log1p(((outline[lag:] - outline[:-lag]) / OUTLIER) ** 2).sum(axis=1)
        pairs += both.sum()
    return total, pairs
