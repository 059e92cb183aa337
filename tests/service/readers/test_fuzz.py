import pytest

from validation.fuzz import fuzz


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_damaged_files_are_read_or_refused():
    outcomes, faults = fuzz(300, seed=1)
    assert not faults
    assert outcomes["read"]
    assert outcomes["unreadable_file"]
