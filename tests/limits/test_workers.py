"""Limits as real workers keep them."""

import signal
from concurrent.futures import ThreadPoolExecutor

from support.limits import add, holds, offer, offer_many, set_limit
from support.waiting import wait_until
from support.workers import ENDLESS_LEASE, SHORT_LEASE

ONE = {"key": "k"}


def most_at_once(db, worker) -> dict[str, int]:
    """For each label `key`, the most handlers that the worker's own output shows running."""
    keys = dict(db.rows("select id, labels -> 'key' from weir.jobs where labels ? 'key'"))
    running, most = {}, {}
    for line in worker.stdout.splitlines():
        event, job, *_ = line.split()
        for key in keys.get(int(job), []):
            running[key] = running.get(key, 0) + {"start": 1, "end": -1}[event]
            most[key] = max(most.get(key, 0), running[key])
    return most


def test_quick_jobs_that_are_fetched_ahead_keep_to_their_keys(db, workers):
    def job(n: int) -> dict:
        labels = {"key": [str(n % 7), str(n % 5 + 10)][: 1 + n % 2]}
        return {"args": {"sleep": 0.0005}, "labels": labels, "concurrency": {"key": "{labels.key}"}}

    add(db, 300)
    offer_many(db, [job(n) for n in range(400)])
    worker = workers.drain(concurrency=8)
    assert set(most_at_once(db, worker).values()) == {1}
    assert (db.states(), holds(db)) == ({"completed": 700}, [])
    assert db.value("select count(*) from weir.attempts") == 700


def test_a_key_that_frees_up_wakes_an_idle_worker_on_another_queue(db, workers):
    gate = workers.gate()
    holder = db.enqueue(args=gate.args, queue="a", concurrency=ONE)
    workers.start(queues="a", lease=ENDLESS_LEASE).wait_for("start", holder)
    workers.start(queues="b", lease=ENDLESS_LEASE)
    waiter = db.enqueue(queue="b", concurrency=ONE)
    db.wait_for_state(waiter, "blocked")
    gate.open()
    assert db.wait_for_state(waiter, "completed").started_at >= db.job(holder).finished_at


def test_idle_workers_hear_of_everything_that_lets_a_job_start(db, workers):
    holder = db.enqueue(queue="sql", concurrency={"key": "held"})
    db.claim("sql")
    set_limit(db, "concurrency", "stopped", 0)
    workers.start(queues="default", lease=ENDLESS_LEASE)
    for options, before, after in [
        ({"concurrency": {"key": "held"}}, None, f"complete({holder}, 1)"),
        ({"concurrency": {"key": "stopped"}}, None, "set_limit('concurrency', 'stopped', null)"),
        ({}, """pause('{"kind": "job"}')""", """resume('{"kind": "job"}')"""),
    ]:
        if before:
            db.execute(f"select weir.{before}")
        job = db.enqueue(**options)
        db.wait_for_state(job, "blocked")
        db.execute(f"select weir.{after}")
        db.wait_for_state(job, "completed")

    for target in ({"queue": "default"}, {"kind": "job"}):
        until = db.value("select clock_timestamp() + '500 ms'")
        db.execute("select weir.pause(%s, %s)", target, until)
        assert db.wait_for_state(db.enqueue(), "completed").started_at >= until


def test_ordered_jobs_start_in_order_through_retries_on_several_workers(db, workers):
    ordered = {"concurrency": ONE | {"ordered": True}, "max_attempts": 2, "backoff": "10ms"}
    jobs = [{"args": {"error": "no"} if n % 5 == 0 else {}, "priority": -n} for n in range(30)]
    offer_many(db, [job | ordered for job in jobs])
    for _ in range(2):
        workers.start()
    db.wait_for_states(completed=24, failed=6)
    starts = db.column("select job_id from weir.attempts order by started_at")
    assert len(starts) == 36 and starts == sorted(starts)


def test_a_rate_under_backlog_is_never_exceeded_and_each_token_is_used(db, workers, size):
    """With no heartbeat to fall back on, only the key's own alarm can have kept it going."""
    jobs, starts, limit, period = size((80, 80, 10, 0.2), (30_000, 5760, 32, 1))
    for _ in range(5):
        workers.start(lease=ENDLESS_LEASE)
    add(db, jobs, rate={"limit": limit, "per": period})
    wait_until(lambda: db.value("select count(*) from weir.attempts") >= starts)
    gaps = db.column(f"""
        select extract(epoch from started_at - lag(started_at, {limit}) over (order by started_at))
        from weir.attempts order by started_at limit {starts - limit} offset {limit}""")
    assert min(gaps) >= 0.95 * period
    assert db.column("select distinct outcome from weir.attempts") == ["completed"]
    print(f"{period * len(gaps) / float(sum(gaps)):.1%} of the allowance was used")


def test_waiting_for_a_key_spends_no_attempt_and_no_more_writes_than_one_parking(db, workers, size):
    jobs = size(600, 20_000)
    add(db, jobs, labels={"key": ["k"]}, concurrency=ONE | {"limit": 4})
    worker = workers.launch(concurrency=6, lease=60)
    wait_until(lambda: db.value("select count(*) from weir.attempt") >= jobs)
    assert worker.stop() == 0
    assert db.states() == {"completed": jobs}
    assert most_at_once(db, worker)["k"] <= 4

    def inserted(table: str) -> int:
        query = "select n_tup_ins from pg_stat_user_tables where schemaname = %s and relname = %s"
        return db.value(query, db.schema, table)

    wait_until(lambda: inserted("attempt") == jobs)
    # A woken job is parked again only if another claim got to its room first.
    assert inserted("blocked") < 1.5 * jobs


def test_a_job_that_waits_for_a_rate_outlasts_its_worker_and_holds_nothing(db, workers):
    set_limit(db, "rate", "job", 0)
    job = db.enqueue(concurrency=ONE, rate={"limit": 1, "per": "1h"})
    worker = workers.start()
    db.wait_for_state(job, "blocked")
    worker.kill()
    assert holds(db) == []
    set_limit(db, "rate", "job", None)
    assert workers.drain().started() == [job]


def test_a_frozen_worker_that_finishes_late_frees_no_slot(db, workers):
    gate = workers.gate()
    first, *rest = add(db, 3, args=gate.stubborn_args, concurrency=ONE)
    frozen = workers.start(lease=SHORT_LEASE)
    frozen.wait_for("start", first)
    frozen.freeze()
    # Claimed in SQL, so that this attempt goes on when the gate opens.
    wait_until(lambda: db.value("select rescued from weir.maintain()"))
    assert [job[:2] for job in db.claim(n=3)] == [(first, 2)]
    gate.open()
    frozen.thaw()
    frozen.wait_for("end", first)
    wait_until(lambda: db.rows("select from weir.workers where pid = %s", frozen.pid))
    workers.wait_for_renewals(frozen, 2)
    assert holds(db) == [("concurrency", "k", first)]
    assert [db.job(job).state for job in rest] == ["blocked"] * 2


def test_a_killed_workers_keys_are_settled_with_its_jobs(db, workers):
    options = {"args": workers.gate().args, "unique": ONE, "concurrency": ONE}
    job = db.enqueue(on_interrupt="fail", **options)
    worker = workers.start(lease=SHORT_LEASE)
    worker.wait_for("start", job)
    worker.kill()
    assert offer(db, **options) == (job, "duplicate")
    wait_until(lambda: db.value("select rescued from weir.maintain()"))
    twin, outcome = offer(db, **options)
    assert outcome == "enqueued"
    workers.start().wait_for("start", twin)


def test_a_slot_outlasts_leases_upkeep_and_a_timeout_until_its_handler_stops(db, workers):
    gate = workers.gate()
    holder = db.enqueue(args=gate.stubborn_args, concurrency=ONE, timeout="50ms", max_attempts=1)
    waiter = db.enqueue(concurrency=ONE)
    worker = workers.start(lease=2)
    worker.wait_for("timeout", holder)
    workers.wait_for_renewals(worker, 4)
    db.execute("select weir.maintain()")
    assert (holds(db), db.job(waiter).state) == ([("concurrency", "k", holder)], "blocked")
    gate.open()
    db.wait_for_states(failed=1, completed=1)


def test_a_worker_that_cannot_renew_stops_its_key_holders_and_no_others(db, workers, proxy):
    gate = workers.gate()
    holder, plain = db.enqueue(args=gate.args, concurrency=ONE), db.enqueue(args=gate.args)
    worker = workers.start(url=proxy.url)
    for job in (holder, plain):
        worker.wait_for("start", job)
    proxy.go_silent()
    worker.wait_for("end", holder)
    assert worker.events("lease_lost") == worker.events("end") == [(holder, 1)]


def test_a_shutdown_gives_back_the_keys_of_the_jobs_that_it_stops(db, workers):
    job = db.enqueue(args=workers.gate().args, concurrency=ONE, unique=ONE)
    worker = workers.start(shutdown_timeout=0)
    worker.wait_for("start", job)
    worker.signal(signal.SIGTERM)
    worker.wait()
    assert (db.job(job).state, holds(db)) == ("ready", [("unique", "k", job)])


def test_some_run_starts_after_the_last_enqueue_of_each_key_commits(db, workers):
    def produce(session, options):
        answers = []
        for n in range(60):
            session.execute("begin")
            job, _ = offer(session, key=f"key {n % 10}", **options)
            answers.append((job, session.value("select clock_timestamp()")))
            session.execute("commit")
        return answers

    for _ in range(2):
        workers.start(lease=ENDLESS_LEASE)
    options = [{"lock": "until_executing"}] * 2 + [{"debounce": {"wait": 0}}]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(produce, [db.connect() for _ in options], options))
    wait_until(lambda: db.states().keys() <= {"completed", "cancelled"}, describe=db.states)

    jobs = {job.id: job for job in db.rows("select * from weir.jobs")}
    for job, before_commit in (answer for run in runs for answer in run):
        while jobs[job].state == "cancelled":
            job = int(jobs[job].error.removeprefix("replaced by job "))
        assert jobs[job].started_at > before_commit
    assert holds(db) == []
