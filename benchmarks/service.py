"""Times the service through HTTP, the command line and the Python client, on simulated walks."""

import os
import socket
import statistics
import subprocess
import tempfile
import time
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from evengait.client import Client
from evengait.operations.status import living_workers
from evengait_models.simulation import gaits, rooms, walks
from evengait_models.simulation.camera import Camera
from evengait_models.simulation.recording import record
from tests.support.servers import Postgres, Redis, wait_for
from tests.support.service import EVENGAIT, WAIT, Service

FPS = 13
CAMERA = Camera(fps=FPS)
ROOM = rooms.with_mirrors(rooms.Room(behind_m=2), 2)
FIELDS = {"rig": "lab", "protocol": "treadmill", "fps": FPS}


def simulate(path, person, frames):
    """Write a raw 512×424 recording with two mirrors, without holding it in memory."""
    walk = walks.treadmill(gaits.normal(gaits.person(person)), frames / FPS + 1, seed=person)
    header = {"descr": "<u2", "fortran_order": False, "shape": (frames, 424, 512)}
    with zipfile.ZipFile(path, "w") as archive, archive.open("depth.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for chunk in record(walk, CAMERA, ROOM, seed=person).chunks(16):
            member.write(chunk.pixels[:frames].tobytes())
            frames = max(frames - len(chunk.pixels), 0)
    os.sync()
    return path


def timed(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def row(what, figure, beside=""):
    print(f"| {what} | {figure} | {beside} |", flush=True)


def post_file(api, route, path, **fields):
    """Send with sendfile, so that the sender takes little of the two cores."""
    request = api.build_request("POST", route, params=FIELDS | fields, headers=WAIT)
    headers = dict(request.headers) | {"content-length": path.stat().st_size, "connection": "close"}
    head = f"POST {request.url.raw_path.decode()} HTTP/1.1\r\n" + "".join(
        f"{k}: {v}\r\n" for k, v in headers.items()
    )
    with socket.create_connection(("127.0.0.1", api.service.port)) as connection, path.open("rb") as file:
        connection.sendall(head.encode() + b"\r\n")
        connection.sendfile(file)
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 20"), answer
    assert route != "/assess" or b'"verdict"' in answer, answer


def plain_write(source, target):
    data = source.read_bytes()
    started = time.perf_counter()
    with target.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())
    seconds = time.perf_counter() - started
    target.unlink()
    return seconds


def peak_worker_mb(service):
    statuses = [Path(f"/proc/{process.pid}/status").read_text() for process in service.named("batch")]
    return max(int(status.partition("VmHWM:")[2].split()[0]) / 1000 for status in statuses)


def forget(api):
    for folder in (api.service.data / "features" / api.clinic).iterdir():
        api.service.site.cache.forget(api.clinic, folder.name)


def new_clinic(service):
    api = service.client()
    api.ok("POST", "/rigs", json={"name": "lab"} | asdict(record(None, CAMERA, ROOM, seconds=1).rig))
    return api


def training(api, folder):
    cohort = [
        api.upload(simulate(folder / "walk.npz", n, 10 * FPS), subject=f"p{n}", label="normal", **FIELDS)
        for n in range(1000, 1060)
    ]
    first = timed(api.result, "/train", name="clinic", recordings=cohort)
    again = timed(api.result, "/train", name="clinic", recordings=cohort)
    row("Training on 60 recordings of 10 s", f"{first:.1f} s", "two workers extract")
    row("Retraining from the cache", f"{again:.2f} s")


def short_clips(api, folder):
    service = api.service
    clips = [simulate(folder / f"clip{n}.npz", 2000 + n, 10 * FPS) for n in range(8)]
    service.kill()
    row("`serve` to ready, second start", f"{timed(service.serve):.1f} s")
    seconds = [timed(post_file, api, "/assess", clip, models="clinic") for clip in clips[:6]]
    row(
        "10 s clip to verdict, HTTP",
        f"{statistics.median(seconds[1:]):.2f} s",
        f"first after start {seconds[0]:.2f} s",
    )

    def by_client():
        with Client(service.url, api.key) as client:
            client.run(
                "/assess", {"recording": client.upload(clips[6], **FIELDS)["id"], "models": ["clinic"]}
            )

    row("The same, Python client", f"{timed(by_client):.2f} s")
    options = [f"--{name}={value}" for name, value in (FIELDS | {"model": "clinic", "key": api.key}).items()]
    row("The same, `evengait assess`", f"{timed(service.command, 'assess', clips[7], *options):.2f} s")
    helps = [timed(subprocess.run, [EVENGAIT, "--help"], capture_output=True) for _ in range(5)]
    row("`evengait --help`", f"{statistics.median(helps):.2f} s")


def long_recordings(api, folder):
    path = simulate(folder / "long.npz", 3000, 1200)
    writes, uploads, verdicts = [], [], []
    for _ in range(3):
        writes.append(plain_write(path, folder / "plain"))
        uploads.append(timed(post_file, api, "/recordings", path))
        forget(api)
        verdicts.append(timed(post_file, api, "/assess", path, models="clinic"))
    write, upload, verdict = map(statistics.median, (writes, uploads, verdicts))
    row(
        "Uploading 1,200 raw frames (521 MB)",
        f"{upload:.2f} s",
        f"{upload / write:.2f} times a write and fsync",
    )
    row(
        "The same, first byte to verdict",
        f"{verdict:.2f} s",
        f"worker's peak {peak_worker_mb(api.service):.0f} MB",
    )
    longer = timed(post_file, api, "/assess", simulate(path, 3000, 12_000), models="clinic")
    peak = f"worker's peak {peak_worker_mb(api.service):.0f} MB"
    row(
        "12,000 frames, first byte to verdict",
        f"{longer:.1f} s",
        f"{longer / verdict:.1f} times as long, {peak}",
    )


def scaling(folder):
    """Each worker gets one core, or a lone one would take its checksums on the other."""
    postgres, redis, rates = Postgres(), Redis(), []
    clip = simulate(folder / "clip.npz", 4000, 30 * FPS)
    for workers in (1, 2):
        urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
        with tempfile.TemporaryDirectory() as home, Service(home, pack_after_s=3600, **urls) as service:
            service.start_api()
            api = new_clinic(service)
            for core in sorted(os.sched_getaffinity(0))[:workers]:
                os.sched_setaffinity(service.start_worker().pid, {core})
            for _ in range(16):
                with clip.open("ab") as file:
                    file.write(b"\0")  # another hash, so that no job finds its features cached
                post_file(api, "/recordings", clip)
            ids = [item["id"] for item in api.ok("GET", "/recordings")["items"]]
            wait_for(
                lambda service=service, workers=workers: living_workers(service.site)["batch"] == workers
            )
            os.sync()
            started = time.perf_counter()
            for job in [api.ok("POST", "/assess", json={"recording": name})["id"] for name in ids][::-1]:
                assert api.ok("GET", f"/jobs/{job}", headers=WAIT)["result"]["assessable"]
            rates.append(60 * len(ids) / (time.perf_counter() - started))
    redis.close()
    postgres.close()
    beside = f"{rates[1] / rates[0]:.2f} times one worker's {rates[0]:.0f}"
    row("30 s walks a minute, two workers, PostgreSQL and Redis", f"{rates[1]:.0f}", beside)


def main():
    print("| Path | Measured | Beside it |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as home, Service(home, pack_after_s=3600) as service:
        api = new_clinic(service.serve())
        for part in (training, short_clips, long_recordings):
            part(api, Path(home))
    with tempfile.TemporaryDirectory() as home:
        scaling(Path(home))


if __name__ == "__main__":
    main()
