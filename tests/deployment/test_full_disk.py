"""A disk that another program fills to its last byte. The test mounts a small one for itself."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import walks
from tests.support.service import Service, code
from tests.support.streams import Live

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
ROOT = Path(__file__).resolve().parents[2]


def test_a_full_disk_gives_clear_errors_and_loses_nothing(tmp_path):
    (data := tmp_path / "data").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", data]
    if subprocess.run([*PRIVATE_MOUNTS, *mount], capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    command = [*PRIVATE_MOUNTS, sys.executable, __file__, tmp_path, *mount]
    outcome = subprocess.run(command, env=os.environ | {"PYTHONPATH": ROOT}, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr


def fill_the_disk_and_free_it(service):
    api = service.serve().client()
    walks.add_rig(api)
    before, waiting = walks.assess(api, models=[]), walks.upload(api, 1)
    live = Live(api, walks.frames())
    live.send(range(5))
    with suppress(OSError), (ballast := service.data / "ballast").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))

    assert code(live.put(5)) == (507, "disk_full")
    fields = {"rig": "lab", "protocol": "treadmill"}
    assert code(api.post("/recordings", params=fields, content=walks.npz(2))) == (507, "disk_full")
    for _ in range(300):  # more audit entries than SQLite's log has room for
        assert api.ok("GET", f"/assessments/{before['id']}") == before
    assert api.get(f"/assessments/{before['id']}/report.pdf").content.startswith(b"%PDF")
    assert api.result("/assess", recording=waiting)["assessable"]
    assert api.get("/ready").is_success

    ballast.unlink()
    live.send(range(5, len(live.walk.times_s)))
    assert live.close()["measures"] == before["measures"]
    assert len(api.ok("GET", "/recordings")["items"]) == 3
    assert service.command("check").returncode == 0
    assert (service.data / "reserve").exists()


if __name__ == "__main__":
    subprocess.run(sys.argv[2:], check=True)
    # With no limit of free space, the writes themselves fail.
    with Service(sys.argv[1], min_free_bytes=0, pack_after_s=3600) as own:
        fill_the_disk_and_free_it(own)
