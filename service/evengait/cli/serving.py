"""Starting the whole service, for `serve` and `demo`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from urllib.request import ProxyHandler, build_opener

from evengait.cli.options import fail
from evengait.cli.parts import Part
from evengait.cli.supervisor import CannotRun, Supervisor


def free_port(host: str, port: int) -> int | None:
    """The port if nothing listens on it. Port 0 asks for any free one."""
    try:
        with socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as server:
            return int(server.getsockname()[1])
    except OSError:
        return None


def local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def supervised(parts: dict[str, Part], log: IO[bytes] | None = None) -> Iterator[Supervisor]:
    try:
        with Supervisor(parts, log) as supervisor:
            yield supervisor
    except CannotRun as error:
        fail(str(error))


def answers(url: str) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=5):
            return True
    except OSError:
        return False


def wait_until_ready(supervisor: Supervisor, url: str) -> None:
    while not answers(f"{url}/ready"):
        supervisor.tend()
