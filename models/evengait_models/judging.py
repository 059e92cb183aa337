"""What a trained model says of a walk, or why it says nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from evengait_models import evaluation
from evengait_models.capture import Capture
from evengait_models.cohort import Example, Setting, with_one_spelling
from evengait_models.errors import InputError
from evengait_models.features import Features
from evengait_models.findings import Problem
from evengait_models.gait.analysis import Analysis
from evengait_models.gait.walk import Walk
from evengait_models.methods import METHODS, parameters
from evengait_models.methods.protocol import (
    Classifier,
    Guess,
    NormalityMethod,
    Scores,
    Timeline,
    implementation,
)
from evengait_models.model import Card, Metrics, Model
from evengait_models.verdicts import NORMAL, UNCERTAIN, Classification, Normality, Reason, Window

AGE_MARGIN_YEARS = 10
"""Gait changes with age, so a group says nothing of somebody further than this from its ages."""

Outcome = Normality | Classification | Problem

NOT_SCORED = Problem("not_scored", "The model could not score this walk. Record a longer, clearer one.")
TOO_SLOW_FOR_VIDEO = Problem(
    "too_slow_for_video",
    "The walk is slower than the reference group's range. Video shows no other sign, and too little to rule "
    "out a disorder. Record at the person's usual pace or with a depth camera, or use a classifier alone.",
)


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    """Over the labelled recordings that got a verdict."""
    outcomes: dict[str, Outcome]


def mismatch(card: Card, capture: Capture) -> Problem | None:
    """Say why a model cannot judge any walk recorded in this way, or of a person of this age."""
    known, given = Setting(card.kind, card.protocol, card.view), Setting.of(capture)
    for aspect in ("kind", "protocol", "view"):
        if getattr(known, aspect) != getattr(given, aspect):
            message = f"The model learnt from {known} recordings, and this one is {given}."
            return Problem(f"wrong_{aspect}", f"{message} Use a model trained on {given} recordings.")
    if card.is_outdated:
        message = "The model was trained by a version of Evengait that measured differently. Train it again."
        return Problem("model_outdated", message)
    if card.reference.age_years and capture.age_years is not None:
        low, high = card.reference.age_years
        if not low - AGE_MARGIN_YEARS <= capture.age_years <= high + AGE_MARGIN_YEARS:
            return Problem(
                "age_outside_reference",
                f"The person is {capture.age_years:.0f}, and the model learnt from people aged {low:.0f} to "
                f"{high:.0f}. It gives no verdict more than {AGE_MARGIN_YEARS} years outside those ages. "
                "Use a model that includes people of this age.",
            )
    return None


def judge(model: Model, name: str, analysis: Analysis) -> Outcome:
    """Judge one walk. `name` is how the result names the model, such as `clinic@3`."""
    card = model.card
    if problem := mismatch(card, analysis.capture) or next(iter(analysis.problems), None):
        return problem
    method, params = implementation(card.method), parameters(card.method, card.params)
    try:
        walk = method.prepare(analysis, params)
        if METHODS[card.method].gives == "classification":
            return _classification(card, name, cast(Classifier, method).classify(model.arrays, params, walk))
        said = _normality(card, name, cast(NormalityMethod, method).score(model.arrays, params, walk))
    except InputError as error:
        return Problem(error.code, error.message)
    is_normal = isinstance(said, Normality) and said.verdict == NORMAL
    return TOO_SLOW_FOR_VIDEO if is_normal and _is_slow_video(card, analysis) else said


def _is_slow_video(card: Card, analysis: Analysis) -> bool:
    """A silhouette shows few signs, and slowness is often a disorder's only one. It is no sign by itself."""
    speed = analysis.measures.speed_heights_s if analysis.measures else None
    usual = card.norms.ranges.get("speed_heights_s")
    return card.kind == "video" and speed is not None and usual is not None and speed < usual[0]


def windows(model: Model, features: Features, capture: Capture, walk: Walk | None) -> list[Window]:
    """Score the windows in the last seconds of a live stream. Time without walking has none."""
    card = model.card
    if walk is None or METHODS[card.method].gives != "normality" or mismatch(card, capture):
        return []
    method = cast(NormalityMethod, implementation(card.method))
    return _windows(method.windows(model.arrays, parameters(card.method, card.params), features, walk))


def evaluate(model: Model, name: str, examples: Iterable[Example]) -> Evaluation:
    """Judge recordings with a stored model, and measure it against their labels."""
    spelt = with_one_spelling(examples, model.card.labels)
    outcomes = {example.recording: judge(model, name, example.analysis) for example in spelt}
    return Evaluation(measure(spelt, outcomes), outcomes)


def measure(examples: Iterable[Example], outcomes: dict[str, Outcome]) -> Metrics:
    """Compare outcomes, which may come from several folds' models, with the examples' labels."""
    judged = [e for e in examples if e.label and not isinstance(outcomes[e.recording], Problem)]
    labels, people = [str(e.label) for e in judged], [e.person or e.recording for e in judged]
    said = [outcomes[example.recording] for example in judged]
    if verdicts := [outcome for outcome in said if isinstance(outcome, Normality)]:
        return evaluation.normality_metrics(
            [verdict.score for verdict in verdicts],
            [verdict.verdict != NORMAL for verdict in verdicts],
            [label != NORMAL for label in labels],
            people,
        )
    given = [outcome.label for outcome in said if isinstance(outcome, Classification)]
    return evaluation.classification_metrics(labels, given, people)


def label_of(guess: Guess) -> str:
    return max(guess.probabilities, key=guess.probabilities.__getitem__) if guess.familiar else UNCERTAIN


def _classification(card: Card, name: str, guess: Guess) -> Classification | Problem:
    if not np.isfinite(list(guess.probabilities.values())).all():
        return NOT_SCORED
    probabilities = {str(label): float(share) for label, share in guess.probabilities.items()}
    return Classification(
        model=name, label=str(label_of(guess)), probabilities=probabilities, reference=card.reference
    )


def _normality(card: Card, name: str, scores: Scores) -> Normality | Problem:
    if card.threshold is None or not np.isfinite([scores.walk, *scores.parts.values()]).all():
        return NOT_SCORED
    score, abnormal = float(scores.walk), scores.walk < card.threshold
    bare = Reason(
        code="low_score",
        side=None,
        value=score,
        normal_range=(card.threshold, max(card.threshold, 0.0)),
        text=f"The score is {score:.3g}; normal is above {card.threshold:.3g}. This method names no cause.",
    )
    return Normality(
        model=name,
        verdict="abnormal" if abnormal else "normal",
        score=score,
        threshold=card.threshold,
        reference=card.reference,
        reasons=(scores.reasons or [bare]) if abnormal else [],
        windows=_windows(scores.timeline),
        parts={part: float(value) for part, value in scores.parts.items()},
    )


def _windows(timeline: Timeline) -> list[Window]:
    scored = np.isfinite(timeline.scores)
    return list(map(Window, timeline.ends_s[scored].tolist(), timeline.scores[scored].tolist()))
