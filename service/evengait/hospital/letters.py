"""The bytes that each kind of destination is sent."""

import json
from datetime import datetime

from evengait.hospital import fhir, hl7, webhook
from evengait.hospital.disclosure import Disclosure
from evengait.schemas.destinations import Format


def attachment(told: Disclosure, form: Format) -> bytes | None:
    if form.kind == "webhook" or not form.attach_pdf:
        return None
    from evengait.reports import pdf  # slow to import

    return pdf.render(told.report)


def result(told: Disclosure, form: Format, pdf: bytes | None, *, message_id: str) -> bytes:
    match form.kind:
        case "fhir":
            return json.dumps(fhir.bundle(told, form.fhir, pdf), ensure_ascii=False).encode()
        case "hl7":
            return hl7.message(told, form.hl7, pdf, control_id=message_id).encode()
        case "webhook":
            return webhook.event(told.assessment)


def test(clinic: str, form: Format, *, message_id: str, at: datetime) -> bytes:
    match form.kind:
        case "fhir":
            return json.dumps(fhir.test_bundle(clinic)).encode()
        case "hl7":
            return hl7.test_message(form.hl7, clinic, control_id=message_id, at=at).encode()
        case "webhook":
            return webhook.test_event(at)
