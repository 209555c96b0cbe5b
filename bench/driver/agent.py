"""Runs an agent: a small program that uses one queue through that queue's own library.

An agent is started as `PROGRAM COMMAND SETTINGS_JSON`, with its database in BENCH_DATABASE, and
writes one JSON object to a line. It writes `{}` once it is loaded, and connects only after it has
read a line, so that a runtime's start is never timed. An agent that runs jobs answers each further
line with its count so far, and stops at the end of its input. Its last line is its summary.

| Command         | Settings, besides `schema`            | Summary                               |
|-----------------|---------------------------------------|---------------------------------------|
| migrate         |                                       |                                       |
| enqueue_in_bulk | jobs, batch, padding (bytes, if any)  | seconds                               |
| enqueue_singly  | jobs, gap_ms                          | times, at which each call began       |
| produce         | connections, batch, first_id          | count                                 |
| time_calls      | (Weir and its clients only)           | milliseconds, by the call's name      |
| work            | kinds, queues, keep_times,            | count, id_sum, padding, failures, and |
|                 | fail_odd_once, and its adapter's own  | times, as pairs of id and start       |

`produce` answers lines as a worker does. Each line holds an id, at which it waits for the next.
A worker counts, and sums the id and the length of the padding of, only the attempts that succeed.
Both are given `retain_seconds` where finished jobs are to be pruned.
"""

import json
import os
import select
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from driver.checks import InvalidRun, expect

BUILD = Path(__file__).resolve().parents[2] / "build"
AGENTS = BUILD.parent / "bench/agents"
ANSWER_TIMEOUT = 600

Message = dict[str, Any]


class Agent:
    def __init__(
        self, program: Sequence[str], command: str, url: str, settings: Mapping[str, object]
    ) -> None:
        self._name = f"{Path(program[-1]).name} {command}"
        self._process = subprocess.Popen(
            [*program, command, json.dumps(settings)],
            env={**os.environ, "BENCH_DATABASE": url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._input.close()
        self._output.close()

    def start(self) -> None:
        self._send_line()

    def count(self) -> int:
        """How many jobs its handlers have started."""
        self._send_line()
        return int(self._read()["count"])

    def produce_until(self, id: int) -> int:
        """Lets a producer go on to that id. Returns how many jobs it has enqueued so far."""
        self._send_line(str(id))
        return int(self._read()["count"])

    def end_input(self) -> None:
        self._input.close()

    def finish(self) -> Message:
        self.end_input()
        summary = self._read()
        expect(f"exit status of {self._name}", self._process.wait(), 0)
        return summary

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def _send_line(self, text: str = "") -> None:
        try:
            os.write(self._input.fileno(), f"{text}\n".encode())
        except BrokenPipeError:
            raise self._ended_early() from None

    def _read(self) -> Message:
        if not select.select([self._output], [], [], ANSWER_TIMEOUT)[0]:
            raise InvalidRun(f"{self._name} was silent for {ANSWER_TIMEOUT} s")
        if not (line := self._output.readline()):
            raise self._ended_early()
        message: Message = json.loads(line)
        return message

    def _ended_early(self) -> InvalidRun:
        return InvalidRun(f"{self._name} ended early, with status {self._process.wait()}")
