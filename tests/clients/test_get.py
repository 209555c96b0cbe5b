"""Each client's blocking get."""

import pytest

from support.clients import ClientError
from support.waiting import wait_until


def listeners(db) -> list[int]:
    return db.column(
        "select pid from pg_stat_activity where application_name = %s"
        " and query like 'listen%%' and state = 'idle'",
        db.schema,
    )


def test_get_waits_for_a_job_and_settles_it_in_every_way(db, application):
    assert application.get("q", 0.05, 30) is None
    application.begin("get", "q", 60, 30)
    job = db.enqueue(args={"a": 1}, queue="q", labels={"b": "c"}, delay="100ms")
    assert application.answer() == {"id": job, "attempt": 1, "args": {"a": 1}, "labels": {"b": "c"}}
    application.progress(job, [1, 2])
    assert db.job(job).progress == [1, 2]
    application.release(job, 0)
    application.get("q", 0, 30)
    application.fail(job, "not \0 now", {"retry_in": 0})
    application.get("q", 0, 30)
    application.complete(job, {"ok": True})
    assert db.outcomes(job) == ["released", "failed", "completed"]
    assert db.job(job).result == {"ok": True}
    with pytest.raises(ClientError, match="stale owner"):
        application.complete(job, None)

    other = db.enqueue(queue="q")
    application.get("q", 0, 30)
    application.fail(other, "never", {"permanent": True})
    assert (db.job(other).state, db.job(other).error) == ("failed", "never")
    application.close()
    assert application.get("q", 60, 30) is None


def test_get_listens_again_after_its_listener_was_cut_off(db, application):
    if db.pooled_url:
        pytest.skip("through a pooler, a client has no listener of its own")
    application.begin("get", "q", 60, 30)
    (first,) = wait_until(lambda: listeners(db))
    db.execute("select pg_terminate_backend(%s)", first)
    wait_until(lambda: set(listeners(db)) - {first})

    job = db.enqueue(queue="q")
    assert application.answer()["id"] == job


def test_a_lease_is_kept_alive_and_tells_of_cancellation(db, application):
    job = db.enqueue(queue="q")
    application.get("q", 0, 2)
    first = db.value("select owned_until from weir.lease")
    wait_until(lambda: db.value("select owned_until from weir.lease") > first)
    assert application.stop_reason(job) is None
    db.execute("select weir.cancel(%s)", job)
    wait_until(lambda: application.stop_reason(job) == "cancelled")


def test_a_job_completed_in_a_transaction_that_rolls_back_comes_again(db, application):
    job = db.enqueue(queue="q")
    for attempt, ending in [(1, "rollback"), (2, "commit")]:
        assert application.get("q", 20, 0.3)["attempt"] == attempt
        application.sql("begin")
        application.complete_here(job)
        application.sql(ending)
    assert db.job(job).state == "completed"
