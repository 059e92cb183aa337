"""The manual's links lead somewhere, and it lists every setting."""

import re

import pytest

from evengait.settings import Settings
from tests.support.manual import PAGES, ROOT


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []


def test_every_setting_is_listed():
    page = (ROOT / "docs/operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []
