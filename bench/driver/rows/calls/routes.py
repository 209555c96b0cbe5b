"""Calls each route of the HTTP API, on an installation that stock.py has filled."""

import json
import secrets
from http.client import HTTPConnection
from typing import Any

from driver.queues.weir import Weir
from driver.rows.calls.commands import ARGS
from driver.site import connected, request, serving

READING = [
    *("overview", "counts", "history?window=7d", "durations", "workers", "diagnosis", "errors"),
    *("jobs", "jobs?state=failed&kind=kind-7", "jobs/2", "jobs/2/summary"),
    *("limits", "limits/key?type=concurrency&key=hot", "pauses", "server"),
    *("cron", "cron/schedule?name=schedule-1", "batches", "batches/500"),
]
CHANGING = {
    "limits/set": {"type": "concurrency", "key": "hot", "limit": 0},
    "limits/unlock": {"type": "unique", "key": "lock-6"},
    "pauses": {"label": "tenant=7"},
    "pauses/resume": {"label": "tenant=7"},
    **{f"cron/{action}": {"name": "schedule-2"} for action in ("run", "disable", "enable")},
}


class Routes:
    def __init__(self, connection: HTTPConnection) -> None:
        self._connection = connection
        self.milliseconds: dict[str, float] = {}

    def call(self, route: str, body: object = None, id: int = 0) -> Any:
        path = "/api/v1/" + route.replace("ID", str(id))
        name = f"{'GET' if body is None else 'POST'} {route}"
        self.milliseconds[name], answer = request(self._connection, path, body)
        return json.loads(answer)


def time_routes(weir: Weir) -> dict[str, float]:
    with serving(weir) as url, connected(url) as connection:
        routes = Routes(connection)
        # The first round has the server's connections compile Weir's functions.
        for _ in range(2):
            for route in READING:
                routes.call(route)
            for route, body in CHANGING.items():
                routes.call(route, body)
            follow_a_job(routes)
    return routes.milliseconds


def follow_a_job(routes: Routes) -> None:
    call, queue = routes.call, secrets.token_hex(4)
    batch = call("batches", {})["id"]
    fields = {"kind": "invoice", "args": json.loads(ARGS), "queue": queue, "batch": batch}
    job = call("jobs", fields | {"unique": True, "concurrency": {"limit": 3}})["id"]
    call("claim", {"queue": queue})
    call("jobs/ID/extend", {"attempt": 1, "lease": "1m"}, job)
    call("jobs/ID/progress", {"attempt": 1, "progress": 0.5}, job)
    call("jobs/ID/release", {"attempt": 1}, job)
    call("claim", {"queue": queue})
    call("jobs/ID/fail", {"attempt": 2, "error": "declined", "permanent": True}, job)
    for action in ("retry", "cancel"):
        call(f"jobs/{action}", {"ids": [job]})
    for action in ("seal", "cancel", "retry"):
        call(f"batches/ID/{action}", {}, batch)
    call("claim", {"queue": queue})
    call("jobs/ID/complete", {"attempt": 3}, job)
    call("jobs/delete", {"ids": [job]})
