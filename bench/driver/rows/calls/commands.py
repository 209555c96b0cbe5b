"""Runs each command once, on an installation that stock.py has filled. Starting is timed too."""

import json
import secrets
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from driver.agent import BUILD
from driver.checks import InvalidRun
from driver.queues.weir import Weir

ARGS = json.dumps({"to": "zoë@example.com", "lines": [{"sku": n, "é": 0.5} for n in range(40)]})
CONFIG = 'kinds.invoice = { command = ["true"], timeout = "1m" }'
READING = [
    "migrate",
    "check",
    "apply",
    "jobs",
    *(f"jobs --state {state}" for state in ("scheduled", "ready", "blocked", "running")),
    *(f"jobs --state {state}" for state in ("completed", "failed", "cancelled")),
    "jobs --queue queue-3 --kind kind-7",
    "jobs --label tenant=7",
    "show 2",
    "why 2",
    "stats",
    "workers",
    "errors",
    "errors --since 1h",
    "retry --kind kind-7 --since 1h --dry-run",
    "cancel --batch 500 --dry-run",
    "limits",
    "limits concurrency hot",
    "batch list",
    "batch show 500",
    "cron list",
]
CHANGING = [
    "limits concurrency hot --set 0",
    "limits concurrency hot --clear",
    "unlock unique lock-5",
    "pause --label tenant=7",
    "resume --label tenant=7",
    "cron add nightly @daily invoice",
    *(f"cron {action} nightly" for action in ("run", "disable", "enable", "remove")),
]


class Commands:
    def __init__(self, weir: Weir, folder: Path) -> None:
        self._folder = folder
        self._environment = {
            "WEIR_DATABASE_URL": weir.database.url,
            "WEIR_SCHEMA": weir.schema,
            "PATH": "/usr/bin",
        }
        self.milliseconds: dict[str, float] = {}

    def run(self, line: str, *arguments: str, statuses: tuple[int, ...] = (0,)) -> str:
        """`line` names the figure, so what differs from run to run goes in `arguments`."""
        command = [str(BUILD / "weir"), *shlex.split(line), *arguments]
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=self._folder, env=self._environment, capture_output=True, text=True
        )
        self.milliseconds[line] = (time.perf_counter() - start) * 1e3
        if done.returncode not in statuses:
            raise InvalidRun(f"weir {line} failed: {done.stderr.strip()}")
        return done.stdout.strip()


def time_commands(weir: Weir) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "weir.toml").write_text(CONFIG)
        (folder / "jobs.jsonl").write_text(f'{{"kind": "invoice", "args": {ARGS}}}\n' * 100)
        commands = Commands(weir, folder)
        for line in [*READING, *CHANGING]:
            commands.run(line)
        # It finds that no worker serves these queues.
        commands.run("doctor", statuses=(1,))
        follow_a_job(commands)
        follow_a_batch(commands)
    return commands.milliseconds


def follow_a_job(commands: Commands) -> None:
    run, queue = commands.run, secrets.token_hex(4)
    job = run("enqueue invoice --unique true --concurrency 3", ARGS, "--queue", queue)
    run("get", queue)
    run("progress", job, "1", "0.5")
    run("fail --permanent --error declined", job, "1")
    run("retry", job)
    run("cancel", job)
    run("retry", job)
    run("get", queue)
    run("complete", job, "2")
    run("wait", job)
    run("delete", job)


def follow_a_batch(commands: Commands) -> None:
    run, queue = commands.run, secrets.token_hex(4)
    batch = run("batch open")
    run("enqueue --file jobs.jsonl", "--batch", batch, "--queue", queue)
    run("batch update", batch, '{"month": 3}')
    for action in ("seal", "cancel", "retry"):
        run(f"batch {action}", batch)
    run("work --until-empty", "--queues", queue)
    run("batch reopen", batch)
