"""Timing, and printing Markdown tables."""

import time
import timeit


def timed(function, *arguments, **options):
    """Seconds on the clock, once."""
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def best_ms(work, repeats=3, clock=time.process_time):
    """The least of several runs. By default it is CPU time, which other programs hardly change."""
    return 1000 * min(timeit.repeat(work, timer=clock, number=1, repeat=repeats))


def head(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
