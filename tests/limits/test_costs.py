"""What limits cost, in rows read and written."""

from support.limits import add, complete, cost, fail, offer, offer_many, pass_time, start
from support.pages import pages_read

ONE = {"key": "k"}


def test_a_saturated_keys_backlog_costs_nothing_once_it_is_parked(db, size):
    backlog = size(50_000, 500_000)
    jobs = add(db, backlog, concurrency=ONE | {"limit": 4})
    free = db.enqueue()
    started, read, written = cost(db, lambda: start(db, 6))
    assert started == [*jobs[:4], free]
    assert read < 10 * backlog and written < 2 * backlog + 100
    # Whether dead rows can be skipped depends on other tests' snapshots, so leave none.
    db.execute("truncate weir.ready")

    free = db.enqueue()
    started, read, _ = cost(db, lambda: start(db, 6))
    assert started == [free] and read < 100
    assert cost(db, lambda: start(db, 6) + db.column("select more from weir.maintain()"))[2] == 0
    complete(db, jobs[0])
    started, read, written = cost(db, lambda: start(db, 6))
    assert started == [jobs[4]] and read < 100 and written < 20
    assert db.states()["blocked"] == backlog - 5
    assert cost(db, lambda: db.value("select weir.why(%s)", jobs[-1]))[1] < 100


def test_a_rate_wakes_only_as_many_as_it_has_room_for(db):
    add(db, 2000, rate=ONE | {"limit": 5, "per": "1h"})
    start(db)
    pass_time(db, "61 min")
    started, _, written = cost(db, lambda: start(db))
    assert len(started) == 5 and written < 60


def test_ordered_keys_that_wait_for_a_retry_or_a_due_time_cause_no_writes(db):
    for key in "abcde":
        db.enqueue(concurrency={"key": key, "ordered": True}, delay="1h" if key > "a" else None)
        db.enqueue(concurrency={"key": key, "ordered": True})
    (running,) = start(db)
    fail(db, running, "1 hour")
    for _ in range(2):
        pass_time(db, "1 min")
        started, _, written = cost(db, lambda: start(db))
    assert (started, written) == ([], 0)


def test_live_expiring_locks_slow_neither_enqueues_nor_clean_up(db):
    def lock(ttl: str) -> dict:
        return {"lock": "until_expired", "lock_ttl": ttl}

    offer_many(db, [{"args": n} | lock("1d") for n in range(2000)])
    offer_many(db, [{"args": -n} | lock("1h") for n in range(1, 31)])
    for args, outcome in [(5, "duplicate"), ("new", "enqueued")]:
        answer, read, _ = cost(db, lambda args=args: offer(db, args=args, **lock("1d")))
        assert answer[1] == outcome and read < 20

    db.execute("update weir.expiring_hold set expires_at = now() where expires_at < now() + '2 h'")
    cleaner = db.begin()
    cleaner.execute("select weir.maintain()")
    db.execute("set lock_timeout = '10s'")
    assert offer(db, args="newer", **lock("1d"))[1] == "enqueued"
    cleaner.execute("rollback")
    _, read, written = cost(db, lambda: db.execute("select weir.maintain()"))
    assert written < 40 and read < 100
    assert db.value("select count(*) from weir.expiring_hold") == 2002


def test_a_list_of_unique_jobs_costs_in_proportion_to_its_length(db):
    for unique in (True, {"key": "roomy", "limit": 5000}):
        jobs = [{"args": n, "unique": unique} for n in range(1000)]
        assert cost(db, lambda jobs=jobs: offer_many(db, jobs))[1] < 10 * len(jobs)


def test_jobs_without_limits_take_no_lock_on_keys(db):
    add(db, 3, concurrency=ONE, queue="limited")
    start(db, queue="limited")
    db.execute("""select weir.pause('{"label": "t"}'), weir.pause('{"kind": "other"}')""")
    db.enqueue(concurrency={"key": "other"}, queue="limited")
    assert len(start(db.begin(), queue="limited")) == 1
    db.execute("set lock_timeout = '10s'")
    jobs = add(db, 3)
    assert start(db, 3) == jobs
    complete(db, jobs[0])


def test_reports_read_a_bounded_part_of_any_number_of_holds_and_waiters(db):
    """The rows are written directly: enqueueing this many would take most of a minute."""
    rows = 100_000
    db.execute(f"""
        insert into weir.blocked (id, lane, deadline, priority, attempt, key, kind, queue)
        select n, 0, 'infinity', 0, 1,
               'concurrency:' || case when n % 2 = 0 then 'zzz' else n::text end, 'job', 'default'
        from generate_series(1, {rows}) n;
        insert into weir.expiring_hold (job_id, expires_at, slot, key)
        select n, now() + '1 day', n, 'unique:big' from generate_series(1, {rows}) n""")

    def report(call: str, most_read: int) -> list[dict]:
        found, read, _ = cost(db, lambda: db.column(f"select weir.{call}"))
        assert read < most_read, call
        return found

    top = report("report_limits(null, 5)", rows // 2)[0]
    assert (top["key"], top["waiters"], top["is_capped"]) == ("zzz", 10_000, True)
    assert report("report_limits('unique', 5)", rows // 2)[0]["holders"] == 10_000
    assert len(report("report_key('unique', 'big', 20)", 11_000)[0]["holds"]) == 20


def test_statistics_taken_when_drained_make_no_plan_read_the_holds_of_others(db):
    def limits(name: str) -> dict:
        key = {"key": name + ":{args}"}
        return {
            "unique": [key, {"key": "t" + key["key"], "until": "expired", "ttl": "1h"}],
            "concurrency": [key, {"key": "o" + key["key"], "ordered": True}],
            "rate": key | {"limit": 1, "per": "1h"},
        }

    def pages_for_a_life(session, name: str) -> int:
        def live():
            jobs = session.enqueue_many([{"kind": "j", "args": n} | limits(name) for n in range(3)])
            assert start(session, 3) == jobs
            fail(session, jobs[0], "1 hour")
            session.execute("select weir.cancel(%s)", jobs[0])
            for job in jobs[1:]:
                complete(session, job)
            session.execute("select weir.maintain()")

        return pages_read(session, live)

    tables = db.column("select tablename from pg_tables where schemaname = %s", db.schema)
    for table in tables:
        db.execute(f"alter table weir.{table} set (autovacuum_enabled = off)")
    alone = pages_for_a_life(db, "a")
    db.execute("delete from weir.rate_hold; delete from weir.expiring_hold")
    db.execute("vacuum analyze " + ", ".join(f"weir.{table}" for table in tables))
    pages_for_a_life(db, "b")
    other = db.connect()
    other.execute(
        "select weir.enqueue_each('j', array(select to_jsonb(generate_series(1, 4000))), %s)",
        limits("crowd" * 20) | {"queue": "crowd"},
    )
    assert len(other.claim("crowd", 4000)) == 4000
    assert pages_for_a_life(db, "c") < 2 * alone
    assert pages_for_a_life(db.connect(), "d") < 2 * alone
