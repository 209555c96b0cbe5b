"""Weir's Python client as an agent. To run jobs, `weir work` loads it as a module of tasks."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar

import psycopg
from agent_protocol import URL, Message, Tally, batches, say, settings
from psycopg.types.json import Jsonb

import weir

T = TypeVar("T")
tally = Tally()


async def add_async(id: int, padding: str = "") -> None:
    tally.add(id, padding)


noop = weir.task(kind="noop")(add_async if settings.get("async") else tally.add)


@weir.on_start
def await_the_driver() -> None:
    """The worker connects only once this has returned."""
    worker = os.getppid()
    lines = open(f"/proc/{worker}/fd/0")  # noqa: SIM115

    def answer() -> None:
        tally.answer(lines)
        say(tally.summary())
        os.kill(worker, signal.SIGTERM)

    say({})
    lines.readline()
    threading.Thread(target=answer, daemon=True).start()


def enqueue_in_bulk() -> Message:
    schema = settings["schema"]
    weir.use_schema(schema)
    start = time.monotonic()
    with psycopg.connect(URL, autocommit=True) as connection:
        for calls in batches():
            if settings.get("raw") and settings["batch"] == 1:
                query = f"select * from {schema}.enqueue('noop', %s)"
                connection.execute(query, [Jsonb(calls[0])]).fetchall()
            elif settings.get("raw"):
                query = f"select * from {schema}.enqueue_each('noop', %b)"
                connection.execute(query, [list(map(Jsonb, calls))]).fetchall()
            elif settings["batch"] == 1:
                noop.enqueue(connection, **calls[0])
            else:
                noop.enqueue_each(connection, calls)
    return {"seconds": time.monotonic() - start}


def time_calls() -> Message:
    weir.use_schema(settings["schema"])
    queue, milliseconds = str(os.getpid()), {}

    def timed(call: Callable[..., T], *arguments: object, **options: object) -> T:
        start = time.perf_counter()
        answer = call(*arguments, **options)
        milliseconds[call.__name__] = (time.perf_counter() - start) * 1e3
        return answer

    def get() -> weir.ClaimedJob:
        job = timed(client.get, queue, timeout=10)
        assert job
        return job

    with psycopg.connect(URL, autocommit=True) as connection, weir.Client(URL) as client:
        # The first round connects, and has the server compile Weir's functions.
        for _ in range(2):
            timed(weir.enqueue, connection, "invoice", {"to": "zoë"}, queue=queue, unique=True)
            timed(get().release)
            timed(get().fail, "declined", retry_in=0)
            job = get()
            timed(job.progress, 0.5)
            timed(job.complete)
            batch = timed(weir.open_batch, connection)
            timed(weir.enqueue_each, connection, "invoice", [{"to": "zoë"}] * 100, batch=batch)
            timed(weir.enqueue_many, connection, [weir.job(f"kind-{n}") for n in range(100)])
            timed(weir.seal_batch, connection, batch)
    return milliseconds


if __name__ == "__main__":
    say({})
    if sys.stdin.readline():
        say({"enqueue_in_bulk": enqueue_in_bulk, "time_calls": time_calls}[sys.argv[1]]())
