"""What a training says about its group: who they are, their normal ranges, and whether they are enough."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from evengait_models.arrays import Floats
from evengait_models.cohort import Cohort, Member, people_by_label
from evengait_models.evaluation import person_weights
from evengait_models.judging import AGE_MARGIN_YEARS
from evengait_models.measures import TOTALS, readings
from evengait_models.model import MIN_PEOPLE, PROVISIONAL_UNDER_PEOPLE, Metrics, Norms
from evengait_models.verdicts import NORMAL, Reference

GOOD_CLASS_PEOPLE = 8
GOOD_RATE = 0.85
NARROW_AGES_YEARS = 20


def reference(members: Sequence[Member]) -> Reference:
    people = len({member.sample.person for member in members})
    ages = [age for member in members if (age := member.analysis.capture.age_years) is not None]
    return Reference(
        people=people,
        age_years=(min(ages), max(ages)) if ages else None,
        provisional=people < PROVISIONAL_UNDER_PEOPLE,
    )


def norms(members: Sequence[Member]) -> Norms:
    """Give the range of each measure, and of the foot's curve, in which 95% of healthy walks should lie."""
    values: dict[str, list[tuple[str, float]]] = defaultdict(list)
    curves: list[tuple[str, list[float]]] = []
    for member in members:
        if member.sample.label != NORMAL:
            continue
        person, analysis = member.sample.person, member.analysis
        for reading in readings(analysis.measures) if analysis.measures else ():
            values[reading.name].append((person, reading.value))
        if analysis.detail and (own := analysis.detail.curves):
            sides = (own.left, own.right) if own.left or own.right else (own.mean,)
            curves += [(person, curve) for curve in sides if curve]
    ranges = {name: _expected(found) for name, found in values.items() if name not in TOTALS}
    band = _expected(curves)
    return Norms(
        ranges={name: _possible(name, *ends.tolist()) for name, ends in ranges.items() if ends is not None},
        curve_low=None if band is None else band[0].tolist(),
        curve_high=None if band is None else band[1].tolist(),
    )


def _expected(found: Sequence[tuple[str, float | list[float]]]) -> Floats | None:
    """The 95% prediction interval. Percentiles of a few people would leave many healthy ones outside."""
    people = [person for person, _ in found]
    if (count := len(set(people))) < MIN_PEOPLE:
        return None
    values, weights = np.array([value for _, value in found]), person_weights(people)
    mean = weights @ values
    reach = stdtrit(count - 1, 0.975) * np.sqrt(weights @ (values - mean) ** 2 * (count + 1) / (count - 1))
    return np.array([mean - reach, mean + reach])


def _possible(name: str, low: float, high: float) -> tuple[float, float]:
    """Nobody is too symmetric or too steady, and only a lean can be negative."""
    if name.endswith(("_ratio", "_cv_percent")):
        return float(name.endswith("_ratio")), high
    return (low if name.endswith("_deg") else max(low, 0.0)), high


def advice(cohort: Cohort, metrics: Metrics) -> list[str]:
    """Say in plain words whether the group is good enough, and what would make it better."""
    said = [*_on_size(cohort.members, metrics), *_on_ages(cohort.members), *_on_results(metrics)]
    if metrics.outliers:
        said.append(
            f"Recordings unlike the rest: {len(metrics.outliers)}, listed under outliers. "
            "Look at each, and train again without any that is mislabelled or badly recorded."
        )
    return said


def _on_size(members: Sequence[Member], metrics: Metrics) -> Iterator[str]:
    group = reference(members)
    if group.provisional:
        yield (
            f"With {group.people} people the model is provisional. "
            f"Add {PROVISIONAL_UNDER_PEOPLE - group.people} more before relying on its results."
        )
    else:
        yield f"With {group.people} people the group is large enough for a model that is not provisional."
    if metrics.classes:
        for label, people in people_by_label(members).items():
            if people < GOOD_CLASS_PEOPLE:
                yield f"The class {label!r} has only {people} people. Aim for {GOOD_CLASS_PEOPLE} or more."


def _on_ages(members: Sequence[Member]) -> Iterator[str]:
    ages = reference(members).age_years
    if ages is None:
        yield (
            "Nobody's age is known, so the model cannot tell when a patient is too old or too young for it. "
            "Enter the subjects' birth dates and train again."
        )
        return
    low, high = ages
    yield (
        f"The group is aged {low:.0f} to {high:.0f}, so people aged {max(low - AGE_MARGIN_YEARS, 0):.0f} to "
        f"{high + AGE_MARGIN_YEARS:.0f} get a verdict."
        + (" Add people of your patients' ages." if high - low < NARROW_AGES_YEARS else "")
    )
    if unknown := {m.sample.person for m in members if m.analysis.capture.age_years is None}:
        yield f"The age is missing for {len(unknown)} of the people. Enter their birth dates and train again."


def _on_results(metrics: Metrics) -> Iterator[str]:
    if metrics.threshold and metrics.threshold.interval:
        value, low, high = (f"{end:.3g}" for end in (metrics.threshold.value, *metrics.threshold.interval))
        yield f"The threshold is {value}. " + (
            "The people are so alike that this is the strictest that the method allows."
            if low == high
            else f"Another group of this size could put it anywhere from {low} to {high}, "
            "so read a score in that range as borderline."
        )
    if metrics.specificity and metrics.specificity.value < GOOD_RATE:
        yield (
            f"Only {metrics.specificity.value:.0%} of the normal walks were called normal when their person "
            "was left out. Check the labels, and add more people."
        )
    if metrics.specificity and not metrics.sensitivity:
        yield "No abnormal walks were given, so sensitivity is not measured. Evaluate the model on some."
    for name, found in (
        ("sensitivity", metrics.sensitivity),
        ("balanced accuracy", metrics.balanced_accuracy),
    ):
        if found and found.value < GOOD_RATE:
            yield f"On people left out, the {name} is only {found.value:.0%}. Do not rely on it alone."
