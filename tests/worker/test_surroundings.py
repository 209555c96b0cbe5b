"""What a worker must not depend on: its own clock, the server's defaults, or small ids."""

from datetime import UTC, datetime, timedelta

import pytest

from support.limits import add
from support.waiting import wait_until
from support.workers import wrong_clock


@pytest.mark.parametrize("hours", [1, -1])
def test_a_wrong_clock_moves_no_due_time_and_no_lease(db, workers, hours):
    db.enqueue(delay="30m")
    db.enqueue_many([{"kind": "job"}] * 200)
    db.enqueue(args={"error": "no"}, delay="200ms", max_attempts=2, backoff="100ms")
    worker = workers.start(env=wrong_clock(hours))
    db.wait_for_states(scheduled=1, completed=200, failed=1)

    offset = datetime.fromisoformat(worker.json_log()[0]["time"]) - datetime.now(UTC)
    assert round(offset / timedelta(hours=1)) == hours
    assert db.value("select owned_until <= clock_timestamp() + '3 s' from weir.workers")
    assert db.value("""
        select bool_and(j.enqueued_at <= a.started_at and a.started_at <= a.finished_at
                        and a.finished_at < clock_timestamp() + '1 s')
        from weir.attempts a join weir.jobs j on j.id = a.job_id""")


@pytest.mark.parametrize("hours", [1, -1])
def test_a_producers_wrong_clock_moves_no_due_time(db, cli, hours):
    cli.run("enqueue", "job", "--delay", "30m", "--expected-at", "2h", env=wrong_clock(hours))
    (job,) = db.rows("select *, clock_timestamp() as now from weir.jobs")
    assert timedelta(0) <= job.now - job.enqueued_at < timedelta(minutes=5)
    assert job.run_at - job.enqueued_at == timedelta(minutes=30)
    assert job.expected_at - job.enqueued_at == timedelta(hours=2)


@pytest.mark.parametrize(
    "setting",
    [
        "default_transaction_isolation=serializable",
        "synchronous_commit=off",
        "search_path=",
        "intervalstyle=sql_standard",
        "plan_cache_mode=force_custom_plan",
    ],
)
def test_workers_run_under_unusual_session_defaults(db, workers, setting):
    db.enqueue_many([{"kind": "job", "timeout": "1m"}] * 1000)
    db.enqueue(args={"error": "no"}, max_attempts=2, backoff="10ms")
    team = [workers.start(url=db.url_with(options=f"-c {setting}"), lease=60) for _ in range(2)]
    db.wait_for_states(completed=1000, failed=1)
    for worker in team:
        assert worker.stop() == 0
        assert [line for line in worker.json_log() if line["level"] == "error"] == []


@pytest.mark.parametrize("first_id", [2**31 - 100, 2**62])
def test_large_ids_reach_the_handler_and_come_back(db, workers, first_id):
    db.execute("select setval('weir.job_id', %s, false)", first_id)
    jobs = db.enqueue_many([{"kind": "job"}] * 300)
    assert sorted(workers.drain().started()) == jobs == list(range(first_id, first_id + 300))
    assert db.states() == {"completed": 300}


def test_workers_prune_a_backlog_of_history_under_a_statement_timeout(db, workers, size):
    add(db, size(30_000, 500_000))
    assert workers.launch(until_empty=True, lease=60, logs_jobs=False).wait(timeout=600) == 0
    db.execute("select weir.configure(%s)", {"retain_completed": 0})
    for _ in range(2):
        workers.start(url=db.url_with(options="-c statement_timeout=1s"))
    db.wait_for_states()
    assert db.value("select count(*) from weir.attempt") == 0


def test_a_worker_reads_only_its_own_jobs_though_the_statistics_say_the_tables_are_empty(
    db, workers
):
    tables = ["job", "scheduled", "attempt"]
    for table in [*tables, "ready", "lease", "shared_lease"]:
        db.execute(f"alter table weir.{table} set (autovacuum_enabled = off); analyze weir.{table}")
    worker = workers.start(queues="default", lease=60)
    db.enqueue_many([{"kind": "job", "delay": "1h"}] * 50_000)
    failing = {"kind": "job", "args": {"error": "no"}, "max_attempts": 2, "backoff": "10ms"}
    db.enqueue_many(([{"kind": "job"}] * 99 + [failing]) * 20)
    wait_until(lambda: len(worker.events("end")) == 2020)
    assert worker.stop() == 0

    counted = "select n_tup_ins from pg_stat_user_tables where relid = 'weir.attempt'::regclass"
    wait_until(lambda: db.value(counted) == 2020)
    reads = """select sum(seq_tup_read + idx_tup_fetch) from pg_stat_user_tables
               where schemaname = %s and relname = any(%s)"""
    assert 2020 <= db.value(reads, db.schema, tables) < 10_000
