"""What each command, route and client call costs with few jobs stored, and with very many."""

from collections.abc import Iterator
from functools import partial

from driver.bench import Bench
from driver.figures import BASELINE, Figure, Sample
from driver.queues.weir import Weir
from driver.queues.weir_client import LANGUAGES, WeirClient
from driver.rows.calls.commands import time_commands
from driver.rows.calls.routes import time_routes
from driver.rows.stock import fill

FEW = 20_000


def measure(bench: Bench) -> Iterator[Sample]:
    weir, control = bench.weir, bench.control
    interfaces = {"CLI": time_commands, "HTTP": time_routes, "C++": time_agent} | {
        language: partial(time_client, language=language) for language in LANGUAGES
    }
    with weir.installed(), control.installed():
        fill(weir, bench.scaled(2_000_000, at_least=FEW))
        fill(control, FEW)
        for interface, time_calls in interfaces.items():
            for _ in bench.runs():
                for queue in (weir, control):
                    for call, milliseconds in time_calls(queue).items():
                        figure = Figure(f"{interface}: `{call}`", "ms")
                        yield Sample(figure, weir if queue is weir else BASELINE, milliseconds)


def time_agent(weir: Weir) -> dict[str, float]:
    return weir.run_agent("time_calls")


def time_client(weir: Weir, language: str) -> dict[str, float]:
    return WeirClient(weir.database, language).run_agent("time_calls", schema=weir.schema)
