"""The cost of everything after the per-frame step: a whole analysis, and a live glance."""

from functools import partial

from benchmarks.harness import best_ms, head, row
from evengait_models import pipeline
from evengait_models.capture import Capture
from evengait_models.features import Features, between, extract, join
from evengait_models.simulation import gaits, walks
from evengait_models.simulation.recording import record

SECONDS = 10
CAPTURE = Capture(kind="depth", protocol="treadmill")


def repeated(features: Features, times: int) -> Features:
    return join(
        {
            key: values + SECONDS * turn if key.endswith(".time_s") else values
            for key, values in features.items()
        }
        for turn in range(times)
    )


def main() -> None:
    pipeline.warm_up()
    filmed = record(walks.treadmill(gaits.normal(gaits.person(0)), SECONDS))
    extraction = partial(extract, pipeline.extractor("depth", filmed.rig, {}), list(filmed.chunks()))
    features = {key: values for key, values in extraction().items() if not key.endswith(".image")}
    cases = {
        "Baseline: the per-frame step over 10 s at 30 Hz": best_ms(extraction, 3),
        "Glance at the last 6 s": best_ms(partial(pipeline.glance, between(features, 4, None), CAPTURE), 20),
    }
    for times in (1, 10, 100):
        work = partial(pipeline.analyse, repeated(features, times), CAPTURE)
        cases[f"Analysis of {SECONDS * times} s"] = best_ms(work, 20 if times < 100 else 3)
    head("Work", "ms")
    for title, ms in cases.items():
        row(title, f"{ms:.1f}")


if __name__ == "__main__":
    main()
