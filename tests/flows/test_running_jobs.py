"""Cancelling, progress and waiting, for commands and for jobs claimed in SQL."""

import json
from pathlib import Path

import pytest

from support.errors import stale_owner
from support.flows import complete_all, fail_all, settle, state
from support.limits import at_each_isolation, complete, crash, fail, start
from support.waiting import wait_until
from support.workers import ENDLESS_LEASE


@pytest.fixture
def work(cli, db):
    """Starts a worker that runs a script for each job, with no heartbeat to fall back on."""

    def start_worker(script: str):
        command = json.dumps(["bash", "-c", script])
        (cli.folder / "weir.toml").write_text(f"[kinds.job]\ncommand = {command}\n")
        return cli.start("work", "--lease", ENDLESS_LEASE)

    return start_worker


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_cancelled_command_is_told_why_and_its_group_is_killed_if_it_lingers(cli, db, work):
    job = db.enqueue()
    work("""(trap '' TERM; exec sleep 600) &
            trap 'cat "$WEIR_JOB_STOP_FILE" > reason' TERM
            echo progress $! >&3
            while true; do wait; done""")
    helper = wait_until(lambda: db.job(job).progress)
    assert cli.run("cancel", job).stdout == f"Job {job} told to stop.\n"
    db.wait_for_state(job, "cancelled")
    assert (cli.folder / "reason").read_text() == "cancelled\n"
    wait_until(lambda: not is_alive(helper))
    assert db.outcomes(job) == ["cancelled"]


def test_a_cancelled_job_keeps_its_key_until_its_handler_has_stopped(db, workers):
    gate, worker = workers.gate(), workers.start(lease=ENDLESS_LEASE)
    job, waiter = (db.enqueue(args=gate.stubborn_args, concurrency={"key": "k"}) for _ in range(2))
    worker.wait_for("start", job)
    db.execute("select weir.cancel(%s)", job)
    worker.wait_for("cancelled", job)
    assert (db.job(job).state, worker.started()) == ("running", [job])
    gate.open()
    db.wait_for_state(waiter, "completed")
    assert db.job(job).state == "cancelled"


def test_a_cancellation_that_rolls_back_or_was_retried_stops_nothing(db, workers):
    gate, worker = workers.gate(), workers.start(lease=ENDLESS_LEASE)
    spared, retried = db.enqueue(args=gate.args), db.enqueue(args=gate.args)
    db.wait_for_states(running=2)
    doubter = db.begin()
    doubter.execute("select weir.cancel(%s)", spared)
    doubter.execute("rollback")
    db.execute("select weir.cancel(%s)", retried)
    db.wait_for_state(retried, "cancelled")
    db.execute("select weir.retry(%s)", retried)
    worker.wait_for("start", retried, 2)
    gate.open()
    db.wait_for_states(completed=2)
    assert worker.events("cancelled") == [(retried, 1)]


@pytest.mark.parametrize(
    ("end", "final"), [(complete, "completed"), (fail, "cancelled"), (crash, "cancelled")]
)
def test_a_cancelled_claim_learns_it_from_its_progress_and_never_runs_again(cli, db, end, final):
    job = db.enqueue()
    start(db)
    assert cli.json("progress", job, 1, '{"done": 1}')["stop"] is None
    db.execute("select weir.cancel(%s)", job)
    assert cli.run("progress", job, 1, "0.5").stdout == "cancelled\n"
    end(db, job)
    assert (state(db, job), db.job(job).progress) == ([final], 0.5)
    with stale_owner():
        db.execute("select weir.progress(%s, 1, '1')", job)


@at_each_isolation
def test_a_cancellation_follows_an_attempt_that_ended_unaware_of_it(db, isolation):
    job = db.enqueue()
    start(db)
    ending = db.begin(isolation)
    fail(ending, job)
    assert db.value("select weir.cancel(%s)", job) == "stopping"
    settle(db)
    ending.execute("commit")
    assert (start(db), state(db, job)) == ([], ["cancelled"])


@pytest.mark.parametrize(
    ("script", "final", "progress"),
    [
        ("seq -f 'progress %g' 30000 >&3", "completed", 30000),
        ("printf 'progress half done' >&3", "completed", "half done"),
        ("echo permanent >&3; echo 'progress {\"a\": 1}' >&3", "failed", {"a": 1}),
    ],
)
def test_the_progress_of_a_command_is_no_verdict(db, work, script, final, progress):
    job = db.enqueue()
    work(script)
    assert db.wait_for_state(job, final).progress == progress


def test_enqueue_waits_through_a_retry_and_prints_the_result(cli, work):
    work("[[ $WEIR_JOB_ATTEMPT == 2 ]] && cat")
    args = '{"n": 123456789012345678901234567890}'
    assert cli.run("enqueue", "job", args, "--backoff", 0, "--wait").stdout == args + "\n"
    result = cli.run("enqueue", "job", "--max-attempts", 1, "--wait", "--json", status=1)
    assert json.loads(result.stdout)["state"] == "failed"
    assert "failed: exit status 1" in result.stderr


def test_waiting_ends_at_its_timeout_and_leaves_the_job_alone(cli, db):
    complaint = cli.run("enqueue", "job", "--wait-timeout", 0.05, status=1).stderr
    job = db.value("select id from weir.jobs")
    assert f"job {job} is still ready" in complaint
    assert "there is no job 9" in cli.run("wait", 9, status=1).stderr
    assert complete_all(db) == [job]
    assert cli.run("wait", job).stdout == f"{job}\n"


@at_each_isolation
@pytest.mark.parametrize("first", ["watch", "end"])
def test_the_end_of_a_watched_job_is_announced_once_it_commits(db, isolation, first):
    listener, job, _ = db.connect(), db.enqueue(), db.enqueue()
    listener.execute(f"listen {db.schema}")
    start(db)
    ending = db.begin(isolation)
    steps = [lambda: db.execute("select weir.watch(%s)", job), lambda: complete(ending, job)]
    for step in steps if first == "watch" else steps[::-1]:
        step()
    ending.execute("commit")
    settle(db)
    heard = (notice.payload for notice in listener.connection.notifies(timeout=30))
    assert next(word for word in heard if word.startswith("ended")) == f"ended {job}"
    assert db.value("select count(*) from weir.edge") == 0


def test_a_waiter_outlasts_the_loss_of_its_connections(cli, db):
    job = db.enqueue()
    waiter = cli.start("wait", job, "--database", db.url_with(application_name=db.schema))
    wait_until(lambda: db.value("select count(*) from weir.edge"))
    sql = "select pg_terminate_backend(pid) from pg_stat_activity where application_name = %s"
    assert db.column(sql, db.schema) == [True, True]
    fail_all(db, "gone wrong")
    assert (waiter.wait(), waiter.stderr) == (1, f"weir: job {job} failed: gone wrong\n")
