"""Getting the kernels ready before a worker forks."""

import multiprocessing
from contextlib import suppress
from importlib.metadata import version

from filelock import FileLock

from evengait.settings import Settings
from evengait_models import pipeline


def warm_kernels(settings: Settings, *, last_first: bool = False) -> None:
    """The first start compiles them. Two workers that begin at opposite ends share that work."""
    parts = list(pipeline.warm_ups().items())

    def warm_up_each() -> None:
        for name, warm_up in reversed(parts) if last_first else parts:
            with FileLock(settings.data / f"warm-up-{name}.lock"):
                warm_up()

    # In a process of its own, or every worker would keep the compiler's 200 MB until the next start.
    if not (compiled := settings.data / f"warm-up-{version('evengait')}.done").exists():
        compiler = multiprocessing.get_context("fork").Process(target=warm_up_each)
        compiler.start()
        compiler.join()
        with suppress(OSError):  # a full disk
            compiled.touch()
    warm_up_each()
