"""A large claim reads its jobs without locking them, and a worker's quick jobs keep their key in
the lease that they share."""

from concurrent.futures import ThreadPoolExecutor

import pytest

APPETITE = {"queues": ["default"], "excluded": [], "in_order": False, "kinds": {"job": True}}
APPETITE |= {"slots": 1, "ahead": 99, "bytes": 10**6, "suspects": 0}
LATECOMER = 77


@pytest.fixture
def worker_claim(db):
    about = {"host": "test", "pid": 1, "queues": "*", "concurrency": 1}
    db.execute("select weir.renew_worker(1, true, '1 hour', %s, '{}')", about)

    def claim(number, **appetite):
        return db.value(
            """select ids from weir.claim_for_worker(
                 1, %s, jsonb_populate_record(null::weir.appetite, %s), true, false, null)""",
            number,
            APPETITE | appetite,
        )

    return claim


def report(db, claim, ids, word=None):
    db.execute(
        """select weir.settle_reports(1, now(), array[%s]::bigint[], array[%s]::bigint[], '{}',
             %s::bigint[], '{}', array_fill('0'::interval, array[%s]), %s::text[],
             '{}', '{}', '{}')""",
        claim,
        len(ids),
        ids,
        len(ids),
        [word] * len(ids) if word else [],
    )


def keyed(*keys):
    return [{"kind": "job", "concurrency": {"key": key} if key else None} for key in keys]


def holds(db):
    return dict(db.rows("select job_id, key from weir.holds"))


@pytest.mark.parametrize("verdict", ["commit", None])
def test_a_job_taken_between_the_reading_and_the_deleting_is_passed_over(db, verdict):
    ids = db.enqueue_many([{"kind": "job"}] * 100)
    db.execute("""
        create function weir.await_latecomer() returns trigger language plpgsql as $$
        begin
          if current_setting('application_name') = 'claimer' then
            perform set_config('lock_timeout', '0', true),
                    pg_advisory_xact_lock_shared(tg_relid::int, 77),
                    set_config('lock_timeout', '1ms', true);
          end if;
          return null;
        end $$;
        create trigger late before delete on weir.ready execute function weir.await_latecomer()""")
    gate = f"('{db.schema}.ready'::regclass::oid::int, {LATECOMER})"
    claimer, latecomer = db.connect(), db.begin()
    claimer.execute("set application_name = claimer")
    db.execute("select pg_advisory_lock" + gate)
    with ThreadPoolExecutor() as threads:
        claimed = threads.submit(claimer.claim, n=60)
        db.wait_until_blocked(claimer.pid)
        latecomer.execute("select weir.cancel(%s)", ids[3])
        if verdict:
            latecomer.execute(verdict)
        db.execute("select pg_advisory_unlock" + gate)
        assert [job.id for job in claimed.result()] == ids[:3] + ids[4:61]


def test_a_key_in_a_shared_lease_counts_for_every_claimer_until_its_job_ends(db, worker_claim):
    a, free, b, second_a = db.enqueue_many(keyed("a", None, "b", "a"))
    assert worker_claim(1) == [a, free, b]
    assert db.value("select count(*) from weir.running_hold") == 0
    assert holds(db) == {a: "a", b: "b"}
    assert db.claim() == []
    assert f"held by job {a}" in db.value("select weir.why(%s)", second_a)

    report(db, 1, [free, b])
    assert holds(db) == {a: "a"}
    assert db.claim() == []
    report(db, 1, [a])
    assert [job.id for job in db.claim()] == [second_a]


@pytest.mark.parametrize("ending", ["given back", "rescued", "unlocked"])
def test_every_way_out_of_a_shared_lease_wakes_the_key(db, worker_claim, ending):
    holder, waiter = db.enqueue_many(keyed("a", "a"))
    assert worker_claim(1, slots=2) == [holder]
    assert db.job(waiter).state == "blocked"
    if ending == "given back":
        report(db, 1, [holder], "unstarted")
    elif ending == "rescued":
        db.execute("update weir.worker set ended_at = now(); select weir.maintain()")
    else:
        assert db.value("select weir.unlock('concurrency', 'a')") == 1
    assert holds(db) == {}
    db.execute("select weir.maintain()")
    assert db.job(waiter).state == "ready"


def test_a_job_that_moves_to_its_own_lease_keeps_its_key(db, worker_claim):
    a, b, waiter = db.enqueue_many(keyed("a", "b", "b"))
    assert worker_claim(1) == [a, b]
    report(db, 1, [b], "detach")
    assert holds(db) == {a: "a", b: "b"}
    assert db.claim() == []
    db.execute("select weir.complete(%s, 1)", b)
    assert [job.id for job in db.claim()] == [waiter]


def test_keys_taken_over_several_rounds_stay_with_their_jobs(db, worker_claim):
    ids = db.enqueue_many(keyed(None, "a", "a", "a", "a", "b", None, "c"))
    assert worker_claim(1, slots=5, ahead=0) == ids[:2] + ids[5:]
    assert holds(db) == {ids[1]: "a", ids[5]: "b", ids[7]: "c"}


def test_a_worker_is_sent_away_from_a_queue_that_two_others_wait_for(db, worker_claim):
    ids = db.enqueue_many([{"kind": "job"}] * 200)
    others = [db.begin() for _ in range(3)]
    turns = [other.row("select * from weir.lock_queues('{default}', true)") for other in others]
    assert turns == [(True, False), (False, False), (False, False)]

    assert worker_claim(1) == []
    assert [job.id for job in db.claim(n=100)] == ids[:100]
    others.pop().execute("commit")
    assert worker_claim(2) == ids[100:]


@pytest.mark.parametrize("expects_limits", [True, False])
def test_a_waiter_that_was_woken_behind_a_workers_place_comes_before_a_newcomer(
    db, worker_claim, expects_limits
):
    def claim(number, bookmark):
        return db.row(
            """select ids, bookmark::text from weir.claim_for_worker(
                 1, %s, jsonb_populate_record(null::weir.appetite, %s),
                 %s, %s, %s::weir.bookmark)""",
            number,
            APPETITE | {"slots": 2},
            bookmark is None,
            expects_limits,
            bookmark,
        )

    holder, waiter = db.enqueue_many(keyed("a", "a"))
    first = claim(1, None)
    assert first.ids == [holder]
    report(db, 1, [holder])
    db.execute("select weir.maintain()")
    (newcomer,) = db.enqueue_many(keyed("a"))
    assert claim(2, first.bookmark).ids == [waiter]
    assert db.job(newcomer).state == "blocked"
