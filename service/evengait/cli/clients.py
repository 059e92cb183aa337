"""The commands that call a running service."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from evengait.cli.options import DEFAULT_URL, AsJson, Key, Models, ProtocolName, Rig, Subject, Url, fail

app = typer.Typer()

View = Annotated[Literal["lateral", "frontal", "oblique"] | None, typer.Option(help="For video.")]
Fps = Annotated[float | None, typer.Option(help="Needed where a file has no timestamps.")]


@app.command()
def assess(
    file: Annotated[Path, typer.Argument(exists=True, help="A recording, or a folder of depth frames.")],
    protocol: Annotated[ProtocolName, typer.Option()],
    key: Key,
    model: Models = None,
    rig: Rig = None,
    view: View = None,
    fps: Fps = None,
    subject: Subject = None,
    height_m: Annotated[float | None, typer.Option(help="Gives video its lengths in metres.")] = None,
    belt_speed_m_s: float | None = None,
    aid: Annotated[str | None, typer.Option(help="Such as cane.")] = None,
    start_s: float | None = None,
    end_s: float | None = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Upload a walk, and print its measures and verdict."""
    from evengait.cli import printing, sending

    with sending.connected(url, key) as client, sending.bars() as bar:
        fields = {"rig": rig, "protocol": protocol, "view": view, "fps": fps, "subject": subject, "aid": aid}
        measured = {"height_m": height_m, "belt_speed_m_s": belt_speed_m_s}
        recording = sending.upload(client, file, fields | measured, bar("Uploading"))
        request = {"recording": recording["id"], "models": model or [], "start_s": start_s, "end_s": end_s}
        result = client.run("/assess", request, progress=bar("Assessing"))
    typer.echo(json.dumps(result, indent=2) if as_json else printing.assessment(result))


@app.command()
def train(
    folder: Annotated[
        Path, typer.Argument(exists=True, help="A folder of recordings with one CSV, or the CSV.")
    ],
    name: Annotated[str, typer.Option(help="The model's name.")],
    key: Key,
    method: Annotated[str, typer.Option(help="GET /methods lists them.")] = "normative",
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="May be repeated.")] = None,
    protocol: ProtocolName | None = None,
    rig: Rig = None,
    view: View = None,
    fps: Fps = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Upload the walks that a CSV of file, subject and label lists, and train on them.

    The CSV may also have the columns birth_date, height_m, protocol, rig, view and fps.
    """
    from evengait.cli import printing, sending, walk_list

    try:
        walks = walk_list.read(folder)
    except walk_list.BadList as error:
        fail(str(error))
    params = {name: value for name, _, value in (text.partition("=") for text in param or [])}
    with sending.connected(url, key) as client, sending.bars() as bar:
        defaults = {"rig": rig, "protocol": protocol, "view": view, "fps": fps}
        files = sending.upload_listed(client, walks, defaults, bar("Uploading"))
        request = {"name": name, "method": method, "params": params, "recordings": list(files)}
        result = client.run("/train", request, progress=bar("Training"))
        current = client.call("GET", f"/models/{name}")["aliases"]["current"]
    typer.echo(json.dumps(result, indent=2) if as_json else printing.training(result, files, current))


@app.command()
def calibrate(
    file: Annotated[Path, typer.Argument(exists=True, help="A few seconds of someone walking.")],
    rig: Annotated[str, typer.Option(help="The rig's name or id.")],
    key: Key,
    mirrors: Annotated[int, typer.Option(min=0, max=2)] = 0,
    right_hand_raised: Annotated[
        bool, typer.Option("--right-hand-raised", help="Checks left and right.")
    ] = False,
    fps: Fps = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Find a rig's floor and mirrors from a recording."""
    from evengait.cli import printing, sending

    with sending.connected(url, key) as client, sending.bars() as bar:
        recording = sending.upload(
            client, file, {"rig": rig, "protocol": "overground", "fps": fps}, bar("Uploading")
        )
        request = {"recording": recording["id"], "mirrors": mirrors, "right_hand_raised": right_hand_raised}
        result = client.run(f"/rigs/{recording['rig']}/calibrate", request, progress=bar("Calibrating"))
    typer.echo(json.dumps(result, indent=2) if as_json else printing.calibration(result))


@app.command()
def promote(
    model: Annotated[str, typer.Argument(metavar="NAME@VERSION")], key: Key, url: Url = DEFAULT_URL
) -> None:
    """Make a version the one that its bare name means."""
    from evengait.cli import sending

    name, _, version = model.partition("@")
    with sending.connected(url, key) as client:
        client.call("PUT", f"/models/{name}/aliases/current", json={"version": version})
    typer.echo(f"{name} now means {model}.")
