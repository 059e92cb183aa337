"""Simulated walks, each of which can be filmed again with one thing changed and the same legs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from evengait_models import pipeline
from evengait_models.capture import Capture, Side, WalkProtocol
from evengait_models.features import Features, extract
from evengait_models.simulation import company, gaits, motion, rooms, walks
from evengait_models.simulation.camera import Camera, random_camera
from evengait_models.simulation.motion import Motion
from evengait_models.simulation.recording import Recording, record

FPS = 15
SECONDS = 8


@dataclass(frozen=True, kw_only=True)
class Scene:
    seed: int
    protocol: WalkProtocol
    gait: gaits.Gait
    walk: Motion
    camera: Camera
    room: rooms.Room
    others: tuple[Motion, ...] = ()
    floor_given: bool = True
    seconds: float | None = None

    @property
    def side(self) -> Side:
        return motion.SIDES[self.seed // 2 % 2]

    @property
    def capture(self) -> Capture:
        return Capture(kind="depth", protocol=self.protocol)

    def film(self) -> Recording:
        return record(
            self.walk, self.camera, self.room, others=self.others, seconds=self.seconds, seed=self.seed
        )

    def features(self) -> Features:
        filmed = self.film()
        rig = filmed.rig if self.floor_given else replace(filmed.rig, floor=None)
        return extract(pipeline.extractor("depth", rig, {}), filmed.chunks())


def scene(seed: int, protocol: WalkProtocol, gait: gaits.Gait | None = None) -> Scene:
    """An empty room and a random camera. Half of the walks are abnormal, and half of the floors withheld."""
    who = gaits.person(seed)
    normal = gaits.normal(who)
    abnormal = (
        gaits.antalgic(who, "left", severity=0.7),
        gaits.parkinsonian(who, severity=0.7),
        gaits.with_sole(normal, "right", 0.1),
    )
    gait = gait or (normal if seed % 6 < 3 else abnormal[seed % 3])
    if protocol == "overground":
        walk = walks.overground(gait, passes=2, length_m=3.0, near_m=0.0, seed=seed)
    else:
        walk = walks.treadmill(gait, SECONDS, seed=seed)
    camera = random_camera(seed, fps=FPS)
    return Scene(
        seed=seed,
        protocol=protocol,
        gait=gait,
        walk=walk,
        camera=camera,
        room=rooms.Room(),
        floor_given=seed % 2 == 0,
    )


def with_training_camera(s: Scene) -> Scene:
    return replace(s, camera=Camera(fps=FPS))


def _camera(s: Scene, **changes: object) -> Scene:
    return replace(s, camera=replace(s.camera, **changes))


def _rails(s: Scene, *, held: bool = False, console: bool = False) -> Scene:
    walk = company.holding_rails(s.walk) if held else s.walk
    return replace(s, walk=walk, room=rooms.with_treadmill(s.room, console=console))


def _bystander(s: Scene, *, seated: bool = False) -> Scene:
    x_m, y_m = (0.85 if s.side == "right" else -0.85), (0.2, -0.6, -1.2)[s.seed % 3]
    person = company.bystander(s.walk.duration_s, x_m=x_m, y_m=y_m, seated=seated, seed=s.seed)
    return replace(s, others=(person,), room=rooms.with_seat(s.room, x_m=x_m, y_m=y_m) if seated else s.room)


def _therapist(s: Scene, *, centred: bool = False) -> Scene:
    helper = company.therapist(s.walk, s.side, seed=s.seed)
    if not centred:
        return replace(s, others=(helper,))
    x_m = -helper.joint("pelvis")[0, 0] / 2
    return replace(s, walk=motion.moved(s.walk, x_m=x_m), others=(motion.moved(helper, x_m=x_m),))


def _companion(s: Scene, *, apart_m: float, ahead_m: float) -> Scene:
    """Whichever of the two is ahead walks on the centre line."""
    helper = company.companion(s.walk, s.side, seed=s.seed, apart_m=apart_m, ahead_m=ahead_m)
    x_m = -helper.joint("pelvis")[0, 0] if ahead_m > 0 else 0.0
    return replace(s, walk=motion.moved(s.walk, x_m=x_m), others=(motion.moved(helper, x_m=x_m),))


def _successor(s: Scene) -> Scene:
    """Each comes in from the side and leaves again. The second is healthy, and as tall as the first."""
    other = gaits.normal(gaits.person(3000 + s.seed, height_m=s.walk.height_m))
    first, second = (
        walks.overground(gait, passes=1 + s.seed % 2, length_m=3.0, near_m=0.0, enters_and_leaves=True)
        for gait in (s.gait, other)
    )
    second = motion.delayed(second, first.duration_s - 1)
    return replace(s, walk=first, others=(second,), seconds=second.duration_s)


def _passer_by(s: Scene) -> Scene:
    crossing = walks.overground(gaits.normal(gaits.person(3000 + s.seed)), length_m=7.0, near_m=3.5)
    y_m = s.walk.joint("pelvis")[:, 1].min() - 0.9
    return replace(s, others=(motion.moved(crossing, y_m=y_m, turn_deg=90 if s.side == "left" else -90),))


def _turning_unseen(s: Scene) -> Scene:
    near_m = s.camera.distance_m - 0.3
    return replace(
        s, walk=walks.overground(s.gait, passes=2, length_m=3 + near_m, near_m=near_m, seed=s.seed)
    )


Change = Callable[[Scene], Scene]

ANYWHERE: dict[str, Change] = {
    "A standing bystander": _bystander,
    "A seated bystander": lambda s: _bystander(s, seated=True),
    "10% of frames dropped": lambda s: _camera(s, dropped=0.1),
    "The camera trained on": with_training_camera,
    "Someone crosses behind": _passer_by,
    "A cane": lambda s: replace(s, walk=company.with_cane(s.walk, s.side)),
    "A therapist with a hand on the patient": _therapist,
    "Furniture 0.7 m from the walker": lambda s: replace(
        s, room=rooms.with_furniture(s.room, s.seed, count=6, clear_m=0.7)
    ),
}
CHANGES: dict[WalkProtocol, dict[str, Change]] = {
    "treadmill": {
        "A raised deck and handrails": _rails,
        "Both hands on the rails": lambda s: _rails(s, held=True),
        "A console in front of the hips": lambda s: _rails(s, console=True),
        **ANYWHERE,
        "A wall 0.75 m behind": lambda s: replace(s, room=replace(s.room, behind_m=0.75)),
        "Two undeclared mirrors": lambda s: replace(s, room=rooms.with_mirrors(s.room, declared=False)),
        "A sensor on its side": lambda s: _camera(s, roll_deg=s.camera.roll_deg + (90, -90)[s.seed % 2]),
        "A camera rolled by 15°": lambda s: _camera(s, roll_deg=15),
        "A camera 0.5 m up": lambda s: _camera(s, height_m=0.5, tilt_deg=-7),
        "A camera 2.2 m up": lambda s: _camera(s, height_m=2.2, tilt_deg=25),
        "A camera 2.5 m up": lambda s: _camera(s, height_m=2.5, tilt_deg=30),
        "30% of the trousers unread": lambda s: _camera(s, noise=replace(s.camera.noise, dark_clothes=0.3)),
    },
    "overground": {
        **ANYWHERE,
        "A therapist, neither on the centre line": lambda s: _therapist(s, centred=True),
        "A camera 2.2 m up": lambda s: _camera(s, height_m=2.2, tilt_deg=22),
        "A turn too near the camera to be seen": _turning_unseen,
        "A helper alongside, not touching": lambda s: _companion(s, apart_m=0.6, ahead_m=-0.15),
        "A helper ahead on the centre line, not touching": lambda s: _companion(s, apart_m=0.5, ahead_m=0.7),
        "A helper straight ahead, not touching": lambda s: _companion(s, apart_m=0.0, ahead_m=1.0),
        "Someone as tall walks through afterwards": _successor,
    },
}
