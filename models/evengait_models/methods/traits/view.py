"""What a camera can be trusted to show from where it stands. The rest must not count against a walk."""

from functools import cache

import numpy as np

from evengait_models.arrays import Array, Bools, Floats
from evengait_models.gait.tracks import Sight
from evengait_models.gait.walk import Walk

# A depth camera sees only the near side of the body. These limits are where that begins to shift simulated
# healthy walkers' traits by about their tolerance, and where it shifts most of them by several.
SQUARE_ON_DEG = 10.0
MAX_SLANT_DEG = 35.0
TOLERANCES_PER_DEG = 0.06
LEVEL_DEG, MAX_ELEVATION_DEG = 20.0, 40.0
"""From above the first the trunk seems to rock more than it does. Other traits hold as far as the second."""

STEADY = ("mean", "peak", "least")
LEANS = ("lean_ahead", "lean_out", "head_ahead", "head_out")
OF_TRUNK = (*LEANS, "hips_out", "chest_out", "progress")
IN_A_SILHOUETTE = {
    "side": {"lean_ahead.mean", "neck_bend.mean", "leg_bend.mean", "step.length", "step.time"},
    "front": {"hips_out.swing", "chest_out.swing", "lean_out.swing", "head_out.swing", "foot_out.mean"},
}
"""A silhouette does not show each limb by itself. These, and its own signals' swing, are what it gives.

The rest would only add noise, and with it the room and the clothes.
"""


def slant_deg(walk: Walk, rows: Array) -> Floats:
    """How far the line of sight is to one side of the line of the walk. Too steep a view counts as 90."""
    steep = np.abs(walk.elevation_deg[rows]) > MAX_ELEVATION_DEG
    return np.where(steep, 90, 90 - np.abs(90 - walk.aspect_deg[rows]))


def doubt(walk: Walk, rows: Array) -> Floats:
    """The error that a slanting view adds to a trait, in tolerances."""
    return np.asarray(TOLERANCES_PER_DEG * np.maximum(slant_deg(walk, rows) - SQUARE_ON_DEG / 2, 0))


def hidden(names: tuple[str, ...], walk: Walk, rows: Array) -> tuple[Bools, Bools]:
    """Mark what the strides ending at these rows do not show: of the sides' mean, and their difference."""
    never, unsided, sideways, bends = _kinds(names, walk.sight, walk.upright_known, walk.trunk_known)
    # From behind, the calf hides how straight the knee is.
    both = never | bends & (walk.aspect_deg[rows] > 90)[:, None]
    both |= (np.array(names) == "lean_out.swing") & (np.abs(walk.elevation_deg[rows]) > LEVEL_DEG)[:, None]
    # At a slant from behind, one foot always lands out of sight beyond the other leg.
    timed = np.isin(names, ("step.time", "step.air")) & (walk.aspect_deg[rows] > 90)[:, None]
    return both, never | unsided | (sideways | timed) & (slant_deg(walk, rows) > SQUARE_ON_DEG)[:, None]


@cache
def _kinds(names: tuple[str, ...], sight: Sight, upright_known: bool, trunk_known: bool) -> Bools:
    rows = []
    for name in names:
        movement, _, statistic = name.partition(".")
        steady = statistic in STEADY
        own_signal = (movement.startswith("signal_") and statistic == "swing") or name == "signal_stoop.mean"
        shown = sight == "space" or own_signal or name in IN_A_SILHOUETTE[sight]
        shown &= (upright_known or not (steady and movement in LEANS)) and (
            trunk_known or movement not in OF_TRUNK
        )
        sideways = steady and movement.endswith("_out")
        # The limbs are measured from the hips, so a wrong guess at those looks like an asymmetry.
        from_hips = sideways or (statistic in ("cos1", "sin1") and movement.endswith(("_ahead", "_bend")))
        unsided = (
            name not in ("step.length", "step.time") if sight != "space" else from_hips and not trunk_known
        )
        rows.append(
            (not shown, unsided, sideways, steady and movement.endswith("_bend") and sight == "space")
        )
    return np.array(rows).T
