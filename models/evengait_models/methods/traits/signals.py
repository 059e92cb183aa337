"""The movements that are followed through a walk.

Each is a pair, shape (rows, 2): as the left side has it, and as the right side has it. Sideways counts
outwards from each side. So a mirror image of the walk only swaps the two, whatever the movement.
"""

import numpy as np

from evengait_models.arrays import Floats
from evengait_models.gait.walk import ACROSS, FORWARD, LEFT, RIGHT, UP, Walk

OUTWARDS = np.array([-1.0, 1.0])
BOTH = np.array([1.0, 1.0])

KNEE_ALONG_LEG = 0.45
"""On a straight leg, the knee is this share as far ahead of the hip as the foot is."""
THIGH_ALONG_LEG = 0.4
"""The same for the thigh and the shin."""


PASSING = 0.05
"""From this far behind the trunk a foot may be hidden, and its shin be taken for a lifted foot."""


def movements(walk: Walk) -> dict[str, Floats]:
    """Give the movements that this walk's view shows, in body heights or degrees."""
    axes = np.array([1.0, 1.0 if walk.lengths_known else np.nan, 1.0])
    parts = {name: walk.parts[name] * axes for name in walk.parts.keys() - {"calf", "waist"}}
    found = _lift(walk) | _of_limbs(parts) | _of_trunk(parts, walk.trunk * axes[:2])
    found |= {f"signal_{name}": values[:, None] * BOTH for name, values in sorted(walk.signals.items())}
    return {name: values for name, values in found.items() if not np.isnan(values).all()}


def leading(walk: Walk) -> Floats:
    """How far the right foot is ahead of the left or, where that is not seen, above it: the phase."""
    feet = walk.parts["foot"]
    axis = UP if walk.protocol == "in-place" or walk.sight == "front" else FORWARD
    return np.asarray(feet[:, RIGHT, axis] - feet[:, LEFT, axis])


def _lift(walk: Walk) -> dict[str, Floats]:
    if walk.sight != "space":
        return {}
    feet = walk.parts["foot"]
    if walk.protocol == "in-place":
        return {"foot_up": feet[..., UP]}
    above = np.maximum(feet[..., UP] - feet[:, ::-1, UP], 0)
    return {"foot_up": above * np.clip(1 + feet[..., FORWARD] / PASSING, 0, 1)}


def _of_limbs(parts: dict[str, Floats]) -> dict[str, Floats]:
    found = {}
    for name in ("foot", "knee", "thigh"):
        if name in parts:
            found[f"{name}_ahead"] = parts[name][..., FORWARD]
            found[f"{name}_out"] = parts[name][..., ACROSS] * OUTWARDS
    if "knee" in parts:
        found["knee_bend"] = found["knee_ahead"] - KNEE_ALONG_LEG * found["foot_ahead"]
    if "thigh" in parts and "shin" in parts:
        found["leg_bend"] = found["thigh_ahead"] - THIGH_ALONG_LEG * parts["shin"][..., FORWARD]
    if "hand" in parts:
        found["hand_ahead"] = parts["hand"][..., FORWARD]
    return found


def _of_trunk(parts: dict[str, Floats], trunk: Floats) -> dict[str, Floats]:
    middle = {name: (pair[:, LEFT] + pair[:, RIGHT]) / 2 for name, pair in parts.items()}
    found = {"hips_out": trunk[:, ACROSS, None] * OUTWARDS, "progress": trunk[:, FORWARD, None] * BOTH}
    if (chest := middle.get("chest", middle.get("shoulder"))) is not None:
        found["chest_out"] = found["hips_out"] + chest[:, ACROSS, None] * OUTWARDS
    if "head" in parts:
        found["head_up"] = middle["head"][:, UP, None] * BOTH
        found["head_ahead"] = middle["head"][:, FORWARD, None] * BOTH
        found["head_out"] = middle["head"][:, ACROSS, None] * OUTWARDS
    top = middle.get("shoulder", middle.get("head"))
    if top is not None and "hip" in parts:
        spine = top - middle["hip"]
        found["lean_ahead"] = _tilt_deg(spine, FORWARD) * BOTH
        found["lean_out"] = _tilt_deg(spine, ACROSS) * OUTWARDS
    if "neck" in parts:
        back, neck = middle["neck"] - middle["hip"], middle["head"] - middle["neck"]
        found["neck_bend"] = (_tilt_deg(neck, FORWARD) - _tilt_deg(back, FORWARD)) * BOTH
    if "shoulder" in parts:
        found["shoulder_ahead"] = parts["shoulder"][..., FORWARD] - middle["shoulder"][:, FORWARD, None]
    return found


def _tilt_deg(line: Floats, axis: int) -> Floats:
    """From upright towards an axis, shape (rows, 1)."""
    return np.asarray(np.degrees(np.arctan2(line[:, axis], line[:, UP]))[:, None])
