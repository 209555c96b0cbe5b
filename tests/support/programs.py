import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from support.waiting import PATIENCE, wait_until

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEIR_BUILD_DIR") or ROOT / "build").resolve()
WEIR = BUILD / "weir"


def environment(*overrides: dict | None) -> dict[str, str]:
    """Ours without whatever names a database, then `overrides`, in which None unsets a name."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name == "WEIR_POSTGRES_BIN" or not name.startswith(("WEIR_", "PG", "DATABASE_URL"))
    }
    for override in overrides:
        variables.update(override or {})
    return {name: str(value) for name, value in variables.items() if value is not None}


def is_alive(pid: int | str) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until_dead(pids: list) -> None:
    wait_until(lambda: not any(map(is_alive, pids)))


class Process:
    """A program running in the background. Its output goes to files, so it never blocks on it."""

    def __init__(self, command: list, folder: Path, env: dict[str, str]):
        self._logs = tempfile.TemporaryDirectory(prefix="weir-log-")
        self._stdout = Path(self._logs.name, "stdout")
        self._stderr = Path(self._logs.name, "stderr")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        self.pid = self._child.pid

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def json_log(self) -> list[dict]:
        """The whole lines on standard error so far, each parsed."""
        return [json.loads(line) for line in self.stderr.split("\n")[:-1]]

    def wait_for_log(self, text: str) -> None:
        wait_until(lambda: not self.running or text in self.stderr, describe=lambda: self.stderr)
        assert text in self.stderr

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def freeze(self) -> None:
        self.signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.signal(signal.SIGCONT)

    def wait(self, timeout: float = PATIENCE) -> int:
        """The exit status, or minus the signal that ended it."""
        return self._child.wait(timeout)

    def stop(self) -> int:
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def close(self) -> None:
        self.kill()
        # pytest shows this if the test failed.
        print(f"--- process {self.pid}\n{self.stdout[-2000:]}{self.stderr[-4000:]}")
        self._logs.cleanup()


class Cli:
    """Runs `weir` in `folder`, with `env` on top of a clean environment."""

    def __init__(self, folder: Path, env: dict | None = None):
        self.folder = folder
        self.env = env or {}
        self._processes: list[Process] = []

    def run(self, *arguments, input=None, status: int | None = 0, env: dict | None = None):
        """Asserts the exit status, unless that is None. Output is bytes if `input` is."""
        result = subprocess.run(
            [WEIR, *map(str, arguments)],
            cwd=self.folder,
            env=self._environment(arguments, env),
            input=input or "",
            errors=None if input and isinstance(input, bytes) else "replace",
            capture_output=True,
            timeout=4 * PATIENCE,
        )
        assert status in (None, result.returncode), (
            f"exit status {result.returncode}\n{result.stdout[-2000:]}{result.stderr[-4000:]}"
        )
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def start(self, *arguments, env: dict | None = None, program: Path = WEIR) -> Process:
        """In the background. It is killed when the test ends."""
        process = Process([program, *arguments], self.folder, self._environment(arguments, env))
        self._processes.append(process)
        return process

    def _environment(self, arguments: tuple, env: dict | None) -> dict[str, str]:
        # The URL for notifications belongs to the usual database.
        elsewhere = {"WEIR_LISTEN_URL": None} if "--database" in arguments else None
        return environment(self.env, elsewhere, env)

    def close(self) -> None:
        for process in self._processes:
            process.close()
