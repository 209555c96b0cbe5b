import time
from collections.abc import Callable

# Long enough that only a fault reaches it, however busy the machine is.
PATIENCE = 30.0


def wait_until(condition: Callable, timeout: float | None = None, describe: Callable | None = None):
    """Returns the condition's first true value. `describe` adds to the message on a timeout."""
    timeout = timeout or PATIENCE
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            detail = f": {describe()}" if describe else ""
            raise AssertionError(f"still waiting after {timeout} s{detail}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
