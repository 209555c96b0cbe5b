"""Rate limits, through SQL claims. Time is passed by hand, so the windows are long."""

from support.limits import (
    add,
    at_each_isolation,
    complete,
    fail,
    holds,
    isolate,
    pass_time,
    set_limit,
    start,
)


def rate(limit: int, per: str) -> dict:
    return {"key": "api", "limit": limit, "per": per}


@at_each_isolation
def test_the_window_slides_and_is_shared_by_all_kinds(db, isolation):
    isolate(db, isolation)
    early = db.enqueue("a", rate=rate(3, "1h"))
    assert start(db) == [early]
    complete(db, early)
    pass_time(db, "40 min")
    jobs = add(db, 9, kind="b", rate=rate(3, "1h"))
    assert start(db) == jobs[:2]
    for span, started in [("19 min", []), ("2 min", jobs[2:3]), ("40 min", jobs[3:5])]:
        pass_time(db, span)
        assert start(db) == started


def test_a_retry_is_a_start_too(db):
    job = db.enqueue(rate=rate(1, "1h"))
    start(db)
    fail(db, job)
    assert start(db) == []
    pass_time(db, "61 min")
    assert start(db) == [job]


def test_a_slot_and_a_token_are_taken_together_or_not_at_all(db):
    both = {"concurrency": {"key": "k"}, "rate": rate(1, "1h")}
    spender, waiter = db.enqueue(rate=both["rate"]), db.enqueue(**both)
    assert (start(db), holds(db)) == ([spender], [("rate", "api", spender)])
    holder = db.enqueue(concurrency=both["concurrency"])
    assert start(db) == [holder]
    pass_time(db, "61 min")
    assert (start(db), holds(db)) == ([], [("concurrency", "k", holder)])
    complete(db, holder)
    assert start(db.connect()) == [waiter]


def test_one_key_can_have_a_short_and_a_long_window(db):
    add(db, 9, rate=[rate(2, "10m"), rate(5, "1h")])
    started = []
    for _ in range(7):
        started.append(len(start(db)))
        pass_time(db, "11 min")
    assert started == [2, 2, 1, 0, 0, 0, 2]


def test_an_override_of_the_period_makes_one_limit_of_a_jobs_two(db):
    db.execute("set statement_timeout = '5s'")
    jobs = add(db, 5, rate=[rate(2, "10m"), rate(5, "1h")])
    set_limit(db, "rate", "api", 3, "30 min")
    assert start(db) == jobs[:3]


def test_set_limit_changes_the_rate_of_waiting_jobs(db):
    jobs = add(db, 9, rate=rate(1, "1h"))
    assert start(db) == jobs[:1]
    set_limit(db, "rate", "api", 2)
    assert start(db) == jobs[1:2]
    set_limit(db, "rate", "api", 2, "10 min")
    assert start(db) == []
    pass_time(db, "11 min")
    assert start(db) == jobs[2:4]
    assert db.value("select weir.unlock('rate', 'api')") >= 2
    assert start(db) == jobs[4:6]


def test_a_newcomer_does_not_take_the_room_of_waiters_who_are_yet_to_be_woken(db):
    first, waiter = add(db, 2, rate=rate(1, "1h"))
    assert start(db) == [first]
    pass_time(db, "61 min")
    newcomer = db.enqueue(rate=rate(1, "1h"))
    # As a worker claims between its looks at the alarms.
    taken = db.value("""
        select ids from weir.take(null, null, row('{default}', '{}', false, null, 1, 0, 999, 1),
                                  row(array[weir.queue_start('default')], null), false, null)""")
    assert taken == [waiter]
    assert db.job(newcomer).state == "blocked"
