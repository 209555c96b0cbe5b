"""Whether workers keep their threads busy, and leave to others the jobs they cannot start."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from driver.bench import Bench
from driver.checks import wait_until
from driver.figures import Figure, Sample, Target, rate, share
from driver.queues.weir import Weir
from driver.workers import follow, loaded_agents, stop_and_check

PROCESSES, THREADS_EACH = 4, 50
THREADS = PROCESSES * THREADS_EACH

# How many jobs there are of each length in milliseconds.
MIXES: dict[str, Mapping[int, int]] = {
    "1 ms jobs": {1: 200_000},
    "10 ms jobs": {10: 50_000},
    "jobs of 1 ms to 10 s": {1: 180_000, 10: 14_000, 100: 4_000, 1_000: 1_800, 10_000: 200},
}


class Span(NamedTuple):
    job: int
    start: float
    end: float


def measure(bench: Bench) -> Iterator[Sample]:
    weir, random = bench.weir, Random(0)
    for name, mix in MIXES.items():
        busy = share(f"{THREADS} threads in {PROCESSES} processes busy, {name}", at_least=95)
        speed = rate(f"Their rate, {name}")
        passed_over = Figure(
            f"Longest wait behind a later job, {name}", "ms", Target("at most", 100)
        )
        lengths = [ms for ms, jobs in mix.items() for _ in range(bench.scaled(jobs, at_least=0))]
        lengths += [min(mix)] * (10 * THREADS - len(lengths))
        for _ in bench.runs(usually=1 if len(mix) > 1 else 3):
            random.shuffle(lengths)
            with weir.installed():
                spans, start = run(weir, lengths)
            # After the last start there is nothing left to give a thread.
            end = max(span.start for span in spans)
            worked = sum(max(min(span.end, end) - max(span.start, start), 0) for span in spans)
            yield Sample(busy, weir, 100 * worked / (THREADS * (end - start)))
            yield Sample(speed, weir, sum(span.start >= start for span in spans) / (end - start))
            yield Sample(passed_over, weir, 1000 * longest_overtaken(spans))


def run(weir: Weir, lengths: Sequence[int]) -> tuple[list[Span], float]:
    """Returns when each job ran, and by when every process had connected and started one."""
    weir.load_each({"args": {"id": id, "sleep_ms": ms}} for id, ms in enumerate(lengths))
    weir.vacuum()
    with loaded_agents(
        weir, PROCESSES * [{"threads": THREADS_EACH, "keep_times": True}]
    ) as workers:
        for worker in workers:
            worker.start()
        follow(workers, len(lengths))
        wait_until("the last outcomes", weir.is_settled)
        summaries = stop_and_check(weir, workers, len(lengths))
    spans = [
        [Span(id, start, end) for (id, start), end in zip(own["times"], own["ends"], strict=True)]
        for own in summaries
    ]
    all_working = max(min(span.start for span in own) for own in spans if own)
    return [span for own in spans for span in own], all_working


def longest_overtaken(spans: Sequence[Span]) -> float:
    """When a later job starts first, there was a free thread that the earlier one did not get."""
    longest, first_later_start = 0.0, math.inf
    for span in sorted(spans, reverse=True):
        first_later_start = min(first_later_start, span.start)
        longest = max(longest, span.start - first_later_start)
    return longest
