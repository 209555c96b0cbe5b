"""jobs, show, stats, workers and bench."""

import json
import signal

import pytest

from support.limits import add, cost
from support.waiting import wait_until

HOSTILE = "a\x1b[2J\nb\r\x9b\u202e\u2028"


@pytest.fixture
def one_of_each(db) -> dict[str, int]:
    ids = {state: db.enqueue() for state in ("completed", "failed", "running")}
    db.claim(n=3)
    db.execute("select weir.complete(%s, 1, '7')", ids["completed"])
    db.execute("select weir.fail(%s, 1, 'broken', permanent => true)", ids["failed"])
    ids |= {"ready": db.enqueue(), "scheduled": db.enqueue(delay="1h"), "cancelled": db.enqueue()}
    db.execute("select weir.cancel(%s)", ids["cancelled"])
    return ids


def listed(cli, *filters) -> list[int]:
    return [job["id"] for job in cli.json("jobs", *filters)]


def test_jobs_filters_by_state(cli, one_of_each):
    for state, job_id in one_of_each.items():
        assert listed(cli, "--state", state) == [job_id]


def test_a_job_that_failed_twice_is_listed_once_and_only_while_failed(cli, db):
    job_id = db.enqueue(max_attempts=1)
    for attempt in (1, 2):
        db.claim()
        db.execute("select weir.fail(%s, %s, 'broken')", job_id, attempt)
        assert listed(cli, "--state", "failed") == [job_id]
        cli.run("retry", job_id)
        assert listed(cli, "--state", "failed") == []


def test_jobs_filters_by_queue_kind_and_label(cli, db):
    first = db.enqueue("a", queue="x", labels={"account": [1, 2]})
    second = db.enqueue("b", queue="x", labels={"account": 2})
    third = db.enqueue("b", queue="y")
    assert listed(cli, "--queue", "x") == [second, first]
    assert listed(cli, "--kind", "b") == [third, second]
    assert listed(cli, "--queue", "x", "--kind", "b") == [second]
    assert listed(cli, "--label", "account=2") == [second, first]
    assert listed(cli, "--label", "account=2", "--label", "account=1") == [first]


def test_jobs_come_in_pages(cli, db):
    ids = db.enqueue_many([{"kind": "job"}] * 5)[::-1]
    assert f"--before {ids[2]}" in cli.run("jobs", "--limit", 3).stdout
    assert listed(cli, "--limit", 3, "--before", ids[2]) == ids[3:]


def test_a_list_leaves_out_long_args_and_show_has_them(cli, db):
    job_id = db.enqueue(args="x" * 1_000_000)
    (job,) = cli.json("jobs")
    assert (job["args"], job["args_bytes"]) == (None, 1_000_002)
    assert cli.json("show", job_id)["args"] == "x" * 1_000_000
    assert len(cli.run("show", job_id).stdout) < 10_000


def test_show_has_the_job_and_its_attempts(cli, one_of_each):
    job = cli.json("show", one_of_each["failed"], env={"PGTZ": "Asia/Tokyo"})
    assert (job["state"], job["error"]) == ("failed", "broken")
    assert job["finished_at"].endswith("+00:00")
    assert [(a["attempt"], a["outcome"]) for a in job["attempts"]] == [(1, "failed")]
    assert cli.run("show", one_of_each["failed"]).stdout.count("broken") == 2
    assert "there is no job 999" in cli.run("show", 999, status=1).stderr


def test_json_keeps_every_digit_and_any_depth(cli, db):
    args = "[" * 2000 + "123456789012345678901234567890.10" + "]" * 2000
    job_id = cli.json("enqueue", "job", args)["id"]
    for command in (["show", job_id], ["jobs"], ["get", "default"]):
        assert args in cli.run(*command, "--json").stdout


def test_a_jobs_text_cannot_control_the_terminal_or_add_lines(cli, db):
    job_id = db.enqueue(HOSTILE, HOSTILE, queue=HOSTILE, labels={HOSTILE: HOSTILE}, backoff=0)
    claimed = cli.run("get", HOSTILE).stdout
    cli.run("fail", job_id, 1, "--error", HOSTILE)
    outputs = [claimed, cli.run("jobs").stdout, cli.run("stats").stdout]
    assert [len(output.splitlines()) for output in outputs] == [1, 2, 2]
    outputs += [cli.run("show", job_id).stdout, cli.run("show", HOSTILE, status=2).stderr]
    for output in outputs:
        assert "\\u001b[2J" in output
        assert output.replace("\n", "").replace("\t", "").isprintable()


def test_stats_counts_each_state(cli, db, one_of_each):
    db.enqueue(after=[one_of_each["scheduled"]])
    (queue,) = cli.json("stats")
    counts = dict.fromkeys([*one_of_each, "blocked"], 1)
    assert queue == {"queue": "default", **counts, "unserved": {}}
    db.execute("select weir.complete(%s, 1)", one_of_each["running"])
    assert cli.json("stats")[0]["unserved"] == {"job": 1}, "its only claimer holds no job now"


def test_stats_shows_ready_jobs_that_no_worker_would_take(cli, db, handle):
    handle("sleep 600")
    db.enqueue_many([{"kind": "job"}] * 3 + [{"kind": "new"}, {"kind": "job", "queue": "other"}])
    worker = cli.start("work", "--queues=-other", "--concurrency", 1)
    db.wait_for_states(running=1, ready=4)
    unserved = {queue["queue"]: queue["unserved"] for queue in cli.json("stats")}
    assert unserved == {"default": {"new": 1}, "other": {"job": 1}}

    (row,) = cli.json("workers")
    assert (row["pid"], row["state"], row["running"]) == (worker.pid, "alive", 1)
    assert f":{worker.pid}" in cli.run("workers").stdout


@pytest.mark.parametrize(
    ("queues", "served"),
    [
        ("*", {"a", "b", "a-b c", "x:1"}),
        ("a, b:2", {"a", "b"}),
        ("-a,-b", {"a-b c", "x:1"}),
        ("+ a-b c , b", {"a-b c", "b"}),
        (r"a:2; x\:1 :3", {"a", "x:1"}),
    ],
)
def test_stats_reads_a_list_of_queues_as_the_worker_does(cli, db, handle, queues, served):
    handle("true")
    names = ["a", "b", "a-b c", "x:1"]
    db.enqueue_many([{"kind": "job", "queue": name} for name in names])
    cli.run("work", f"--queues={queues}", "--until-empty")
    assert set(db.column("select queue from weir.jobs where state = 'completed'")) == served
    assert {n for n in names if db.value("select weir.serves_queue(%s, %s)", queues, n)} == served


def test_empty_reports_are_empty_arrays(cli, db):
    assert [cli.json(command) for command in ("jobs", "stats", "workers")] == [[], [], []]


def test_bench_reports_its_rate_and_drops_its_schema_even_if_interrupted(cli, server):
    def schemas() -> list[str]:
        return database.column("select nspname from pg_namespace order by 1")

    database = server.db
    before = schemas()
    report = json.loads(
        cli.run("bench", "--jobs", 3000, "--json", "--database", database.url).stdout
    )
    assert report["jobs_per_second"] == pytest.approx(3000 / report["seconds"], rel=0.01)
    assert schemas() == before

    bench = cli.start("bench", "--jobs", 100_000_000, "--database", database.url)
    wait_until(lambda: schemas() != before)
    bench.signal(signal.SIGINT)
    assert bench.wait() == 1
    assert schemas() == before


@pytest.mark.parametrize("state", ["scheduled", "blocked", "completed"])
def test_a_page_of_one_state_reads_few_of_its_jobs(db, state):
    options = {"scheduled": {"delay": "1h"}, "blocked": {"after": db.enqueue(delay="1h")}}
    jobs = add(db, 5000, **options.get(state, {}))
    db.execute("select weir.complete(id, attempt) from weir.claim('default', 5000)")
    db.execute(
        "analyze weir.job, weir.scheduled, weir.blocked, weir.attempt, weir.ready, weir.edge"
    )
    query = "select report_jobs from weir.report_jobs(%s, null, null, null, null, 10)"
    page, read, _ = cost(db, lambda: db.column(query, state))
    assert [job["id"] for job in page] == jobs[:-11:-1]
    assert read < 1000
