import random
from concurrent.futures import ThreadPoolExecutor

from support.waiting import wait_until


def complete_many(db, count: int):
    db.enqueue_many([{"kind": "job"}] * count)
    db.execute("select weir.complete(id, attempt) from weir.claim('default', %s)", count)


def retain(db, completed, failed):
    db.execute(
        "select weir.configure(%s)", {"retain_completed": completed, "retain_failed": failed}
    )


def test_maintain_promotes_and_rescues_and_says_how_many(db):
    db.enqueue()
    db.claim(lease="1 ms")
    db.enqueue(delay="1h")
    db.wait_for_state(db.enqueue(delay="20ms"), "ready")
    done = db.row("select * from weir.maintain()")
    assert (done.promoted, done.rescued, done.pruned, done.more) == (1, 1, 0, False)
    assert db.states() == {"ready": 2, "scheduled": 1}
    assert not any(db.row("select * from weir.maintain()"))


def test_finished_jobs_are_kept_for_their_own_states_retention(db):
    complete_many(db, 1)
    db.enqueue(max_attempts=1)
    db.execute("select weir.fail(id, attempt, 'no') from weir.claim('default')")
    db.execute("select weir.cancel(%s)", db.enqueue())
    db.enqueue()
    db.claim()
    db.enqueue()
    live = {"ready": 1, "running": 1}

    db.execute("select weir.maintain()")
    assert db.states() == {**live, "completed": 1, "failed": 1, "cancelled": 1}
    retain(db, completed=0, failed="1h")
    db.execute("select weir.maintain()")
    assert db.states() == {**live, "failed": 1, "cancelled": 1}
    retain(db, completed="1h", failed=0)
    db.execute("select weir.maintain()")
    assert db.states() == live
    assert db.value("select count(*) from weir.attempt") == 0


def test_pruning_takes_no_neighbour_of_the_jobs_that_have_expired(db):
    jobs = db.enqueue_many([{"kind": "job"}] * 400)
    db.claim(n=len(jobs))
    fates = dict(
        zip(
            jobs,
            random.Random(1).choices(["completed", "failed", "running"], [6, 1, 1], k=400),
            strict=True,
        )
    )
    for job in random.Random(2).sample(jobs, len(jobs)):
        if fates[job] == "completed":
            db.execute("select weir.complete(%s, 1)", job)
        elif fates[job] == "failed":
            db.execute("select weir.fail(%s, 1, 'no', permanent => true)", job)
    retain(db, completed=0, failed="1h")
    db.execute("select weir.maintain()")
    kept = {job: fate for job, fate in fates.items() if fate != "completed"}
    assert dict(db.rows("select id, state from weir.jobs")) == kept
    assert set(db.column("select job_id from weir.attempt")) == {
        job for job in kept if kept[job] == "failed"
    }


def test_a_retried_job_is_not_pruned_for_its_old_failure(db):
    waiting, completed = db.enqueue(max_attempts=1, priority=1), db.enqueue(max_attempts=1)
    db.execute("select weir.fail(id, attempt, 'no') from weir.claim('default', 2)")
    db.execute("select weir.retry(%s), weir.retry(%s)", waiting, completed)
    db.execute("select weir.complete(id, attempt) from weir.claim('default')")
    retain(db, completed="1h", failed=0)
    db.execute("select weir.maintain()")
    assert db.states() == {"ready": 1, "completed": 1}
    assert db.outcomes(completed) == ["failed", "completed"]


def test_a_job_that_pruning_found_locked_is_pruned_later(db):
    job = db.enqueue()
    db.execute("select weir.cancel(%s)", job)
    retain(db, completed=0, failed=0)
    retrying = db.begin()
    retrying.execute("select weir.retry(%s)", job)
    db.execute("select weir.maintain()")
    assert db.states() == {"cancelled": 1}
    retrying.execute("rollback")
    db.execute("select weir.maintain()")
    assert db.states() == {}


def test_cleaners_share_a_backlog_in_bounded_passes(db):
    complete_many(db, 12_000)
    retain(db, completed=0, failed=0)

    def clean(session):
        passes = [session.row("select * from weir.maintain()")]
        while passes[-1].more:
            passes.append(session.row("select * from weir.maintain()"))
        return [one.pruned for one in passes]

    with ThreadPoolExecutor(2) as pool:
        pruned = [n for passes in pool.map(clean, [db.connect(), db.connect()]) for n in passes]
    assert sum(pruned) == 12_000
    assert max(pruned) <= 5000
    assert db.states() == {}


def test_a_lease_from_before_an_outage_gets_a_whole_term_after_it(server):
    db = server.db
    job = db.enqueue()
    db.claim(lease="1 s")
    server.crash()
    server.start()
    assert wait_until(db.claim)[0].id == job
    uptime = "select %s - pg_postmaster_start_time() >= '1 s'"
    assert db.value(uptime, db.attempts(job)[0].finished_at)


def test_tables_that_turn_over_are_vacuumed_by_their_dead_rows_and_never_truncated(db):
    for table in ("ready", "scheduled", "blocked", "lease", "shared_lease", "running_hold"):
        options = db.value(f"select reloptions from pg_class where oid = 'weir.{table}'::regclass")
        assert {"autovacuum_vacuum_scale_factor=0", "vacuum_truncate=off"} <= set(options)


def test_the_history_is_vacuumed_faster_than_by_default(db):
    for table in ("job", "attempt", "finished"):
        options = db.value(f"select reloptions from pg_class where oid = 'weir.{table}'::regclass")
        assert "autovacuum_vacuum_cost_limit=4000" in options
