"""Turning a patient's assessments into visits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from evengait.schemas.assessments import Assessment
from evengait.schemas.history import Score, Setting, Trial, Visit
from evengait_models.measures import QUANTITIES, TOTALS, Measures, Sided

RATIO_PARTS = {
    "step_time_ratio": "step_time_s",
    "step_length_ratio": "step_length_heights",
    "stance_ratio": "stance_s",
    "swing_ratio": "swing_s",
}
_NOTHING = ("none", "no", "-")
"""What people type for a condition that they could have left empty."""


def visits_of(assessments: Iterable[Assessment]) -> list[Visit]:
    """Oldest first."""
    groups: dict[tuple[object, ...], list[tuple[Assessment, Trial]]] = defaultdict(list)
    for result, trial in sorted(
        _trials(assessments), key=lambda pair: (pair[1].walked_at, pair[1].recording)
    ):
        groups[result.walked_at.date(), *_facts(Setting.model_validate(result)).values()].append(
            (result, trial)
        )
    visits = [_visit(group[0][0], [trial for _, trial in group]) for group in groups.values()]
    visits.sort(key=lambda visit: visit.trials[-1].walked_at)
    for visit in visits:
        visit.differs_in = differences(visit, latest(visits))
    return visits


def latest(visits: Sequence[Visit]) -> Visit:
    """The last visit at which anything was measured."""
    return next((visit for visit in reversed(visits) if visit.measures), visits[-1])


def differences(one: Setting, other: Setting) -> list[str]:
    others = _facts(other)
    return [name for name, value in _facts(one).items() if value != others[name]]


def pool(trials: Sequence[Measures]) -> Measures:
    """A trial counts by its steps. Ratios come from the pooled sides, so that opposite limps cancel."""
    if len(trials) == 1:
        return trials[0]

    def mean(values: Iterable[float | None]) -> float | None:
        known = [(v, max(trial.steps, 1)) for v, trial in zip(values, trials, strict=True) if v is not None]
        return fmean(*zip(*known, strict=True)) if known else None

    pooled: dict[str, Any] = {}
    for name in QUANTITIES:
        values = [getattr(trial, name) for trial in trials]
        if isinstance(values[0], Sided):
            pooled[name] = Sided(
                *(mean(getattr(v, side) for v in values) for side in ("left", "right", "mean"))
            )
        elif name in TOTALS:
            known = [value for value in values if value is not None]
            pooled[name] = sum(known) if known else None
        else:
            pooled[name] = mean(values)
    for name, part in RATIO_PARTS.items():
        sides = (pooled[part].left, pooled[part].right)
        if any(getattr(t, name) is None and getattr(t, part).left is not None for t in trials):
            pooled[name] = None  # a step of about no length has no ratio, in a pool as little as alone
        elif pooled[name] is not None and None not in sides:
            pooled[name] = max(sides) / min(sides)
    return Measures(**pooled)


def _facts(setting: Setting) -> dict[str, object]:
    facts = setting.model_dump(include={"kind", "protocol", "view"}) | setting.conditions.model_dump()
    folded = {name: value.casefold() if isinstance(value, str) else value for name, value in facts.items()}
    return {name: None if value in _NOTHING else value for name, value in folded.items()}


def _trials(assessments: Iterable[Assessment]) -> Iterable[tuple[Assessment, Trial]]:
    """One result stands for each recording: a signed one, then one that could be judged, then the newest."""
    by_recording: dict[str, list[Assessment]] = defaultdict(list)
    for assessment in assessments:
        if assessment.status != "withdrawn":
            by_recording[assessment.recording].append(assessment)
    for results in by_recording.values():
        if own := [result for result in results if not result.rescored]:
            basis = max(own, key=lambda r: (r.signature is not None, r.assessable, r.id))
            again = [r for r in results if r.rescored and r.id > basis.id and _cut(r) == _cut(basis)]
            yield basis, _trial(basis, max(again, key=lambda r: r.id, default=basis))


def _cut(result: Assessment) -> tuple[object, ...]:
    return result.start_s, result.end_s, result.rig


def _trial(basis: Assessment, scored: Assessment) -> Trial:
    said, score = scored.normality, None
    if said:
        score = Score(
            value=said.score,
            threshold=said.threshold,
            model=said.model,
            provisional=said.reference.provisional,
        )
    return Trial(
        recording=basis.recording,
        assessment=basis.id,
        walked_at=basis.walked_at,
        outcome=basis.outcome,
        label=basis.classification.label if basis.classification else None,
        provisional=basis.provisional,
        status=basis.status,
        agrees=basis.signature.agrees if basis.signature else None,
        measures=basis.measures,
        rescoring=scored.id if scored.rescored else None,
        models=scored.models,
        score=score,
    )


def _visit(first: Assessment, trials: list[Trial]) -> Visit:
    measured = [trial.measures for trial in trials if trial.measures]
    scores, score = [trial.score for trial in trials if trial.score], None
    if scores:
        value = fmean(one.value for one in scores if one.model == scores[-1].model)
        score = scores[-1].model_copy(update={"value": value})
    return Visit(
        **dict(Setting.model_validate(first)),
        id=first.recording,
        day=first.walked_at.date(),
        trials=trials,
        measures=pool(measured) if measured else None,
        score=score,
        differs_in=[],
    )
