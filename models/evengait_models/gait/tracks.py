"""What a camera saw of a walker: the common input that a `Walk` is made from.

Room axes are right-handed, with x and y on the floor and z up. Lengths are in body heights.
NaN marks what was not seen.
"""

from dataclasses import dataclass, field
from typing import Literal

from evengait_models.arrays import Bools, Floats
from evengait_models.findings import Problem

Sight = Literal["space", "side", "front"]
"""What the coordinates can be trusted for.

- `space`: all three, with the camera above the origin. Depth gives this, with all of `walk.PARTS`.
- `side`: x, along the picture, and z. y is 0.
- `front`: x, across the picture, and z. y rises away from the camera, in any steady unit. The feet's z is
  their height in the picture, so the nearer foot seems lower.
"""


@dataclass(frozen=True, kw_only=True)
class Tracks:
    times_s: Floats
    """Every frame, with or without a walker, shape (n,)."""
    trunk: Floats
    """The point of the floor under the trunk, shape (n, 2). NaN makes the whole frame unseen."""
    parts: dict[str, Floats]
    """Pairs of points by the names in `walk.PARTS`, shape (n, 2, 3). Only `foot` is required.

    Either of a pair may come first, but each stays one side of the body for as long as a pass lasts.
    """
    guessed: Bools | None = None
    """Which feet were hidden, and are only filled in, shape (n, 2)."""
    sight: Sight
    height_m: float | None
    camera_height: float | None = None
    sides_known: bool = True
    """False where the view cannot tell left from right."""
    lengths_known: bool = True
    """False where the view shortens the line of the walk by an unknown factor."""
    across_known: bool = True
    """False where x in a `front` sight is not the walker's sideways axis."""
    upright_known: bool = True
    """False where "up" was taken from the body itself, which hides any steady lean."""
    trunk_known: bool = True
    """False where part of the trunk was hidden, and is only filled in."""
    outline: Floats | None = None
    """From the side, the legs' edges at several heights, around the trunk, shape (n, k)."""
    signals: dict[str, Floats] = field(default_factory=dict)
    """Anything else that changes with time, shape (n,), to be carried into the walk."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    """All that one kind of input hands to the common analysis."""

    times_s: Floats
    """Every frame's time."""
    tracks: Tracks | None
    """None where no walker was found."""
    problems: list[Problem] = field(default_factory=list)
    """Faults that forbid a verdict, however many steps were seen."""
    hindrances: list[Problem] = field(default_factory=list)
    """Why frames were made unseen, the worst first. They are reported only if too little walking is left."""
