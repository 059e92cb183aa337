"""The codes under which results are sent. What has no verified standard code has a local one."""

from dataclasses import dataclass

from evengait.storage.tables.base import Json
from evengait_models.measures import QUANTITIES, SIDED

LOCAL = "urn:uuid:7c1f6a52-3b0e-4d8a-9c47-5e2b8f60d913"
"""The same in every installation. A URN, since the project owns no web address."""
SNOMED = "http://snomed.info/sct"


@dataclass(frozen=True)
class Concept:
    code: str
    title: str
    system: str = LOCAL


REPORT = Concept("gait_assessment", "Gait assessment")
OUTCOME = Concept("outcome", "Outcome of the gait assessment")
SCORE = Concept("score", "Gait normality score")
PATTERN = Concept("pattern", "Gait pattern, confirmed by the signer")
SUMMARY = Concept("summary", "Summary of the gait assessment")
DOCUMENT = Concept("report", "Gait assessment report")

OUTCOMES = {
    "normal": Concept("within_range", "Within the reference range"),
    "abnormal": Concept("outside_range", "Outside the reference range"),
    "measured": Concept("measures_only", "Measures only, with no verdict"),
    "classified": Concept("classified", "Gait pattern confirmed"),
    "refused": Concept("not_assessable", "The recording could not be assessed"),
    "disputed": Concept("not_accepted", "The signer does not accept the automatic result"),
}
FINDINGS = {
    "normal": Concept("8117002", "Gait normal", SNOMED),
    "abnormal": Concept("22325002", "Abnormal gait", SNOMED),
}
EQUIVALENTS = {"speed_m_s": Concept("724237005", "Gait speed", SNOMED)}


def _measures() -> dict[str, Concept]:
    found = []
    for name, quantity in QUANTITIES.items():
        found.append(Concept(name, quantity.title))
        if name in SIDED:
            found += [Concept(f"{name}.{side}", f"{quantity.title}, {side}") for side in ("left", "right")]
    return {concept.code: concept for concept in found}


MEASURES = _measures()
"""By a reading's path, such as `step_time_s.left`."""
OBSERVED = (REPORT, OUTCOME, SCORE, PATTERN, SUMMARY, DOCUMENT, *MEASURES.values())


def code_system() -> Json:
    concepts = [*OBSERVED, *OUTCOMES.values()]
    return {
        "resourceType": "CodeSystem",
        "id": "evengait",
        "url": LOCAL,
        "name": "Evengait",
        "title": "Evengait gait measures and outcomes",
        "status": "active",
        "description": "Left and right are the walker's own. A step is named after the foot that lands.",
        "caseSensitive": True,
        "content": "complete",
        "count": len(concepts),
        "concept": [{"code": concept.code, "display": concept.title} for concept in concepts],
    }
