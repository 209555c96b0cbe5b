"""Shorthands for the tests of limits."""

import psycopg
import pytest
from psycopg.types.json import Jsonb

from support.database import Session

at_each_isolation = pytest.mark.parametrize(
    "isolation", ["read committed", "repeatable read", "serializable"]
)


def offer(db: Session, kind: str = "job", args=None, **options) -> tuple[int, str]:
    """Enqueues, and returns the id and the outcome."""
    args = Jsonb({} if args is None else args)
    return tuple(db.row("select * from weir.enqueue(%s, %s, %s)", kind, args, options))


def offer_many(db: Session, jobs: list[dict]) -> list[tuple[int, str]]:
    jobs = [{"kind": "job"} | job for job in jobs]
    return [tuple(row) for row in db.rows("select * from weir.enqueue_many(%s)", Jsonb(jobs))]


def add(db: Session, count: int, **options) -> list[int]:
    sizes = [min(count - done, 50_000) for done in range(0, count, 50_000)]
    return [job for size in sizes for job, _ in offer_many(db, [options] * size)]


def start(db: Session, n: int = 100, queue: str = "default", lease: str = "1 hour") -> list[int]:
    return [job.id for job in db.claim(queue, n, lease)]


def complete(db: Session, job: int) -> None:
    db.execute("select weir.complete(id, attempt) from weir.jobs where id = %s", job)


def fail(db: Session, job: int, retry_in: str = "0", permanent: bool = False) -> None:
    sql = "select weir.fail(id, attempt, 'no', %s, %s) from weir.jobs where id = %s"
    db.execute(sql, retry_in, permanent, job)


def cancel(db: Session, job: int) -> None:
    assert db.value("select weir.cancel(%s)", job) == "cancelled"


def retry(db: Session, job: int) -> tuple[int, str]:
    return tuple(db.row("select id, outcome from weir.retry(%s)", job))


def crash(db: Session, job: int) -> None:
    """Lets the lease of a job that was claimed in SQL run out, and has it rescued."""
    db.execute("select weir.extend(id, attempt, '1 ms') from weir.jobs where id = %s", job)
    db.execute("select pg_sleep_until(owned_until) from weir.lease where job_id = %s", job)
    assert db.value("select rescued from weir.maintain()") == 1


def set_limit(db: Session, type: str, key: str, capacity: int | None, per: str | None = None):
    db.execute("select weir.set_limit(%s, %s, %s, %s)", type, key, capacity, per)


def holds(db: Session) -> list[tuple[str, str, int]]:
    rows = db.rows(
        'select type, key, job_id from weir.holds order by type, key collate "C", job_id'
    )
    return [tuple(row) for row in rows]


def pass_time(db: Session, span: str) -> None:
    """Makes everything that waits for the clock that much older."""
    for table, columns in {
        "scheduled": ["due_at"],
        "alarm": ["due_at"],
        "unique_hold": ["since"],
        "expiring_hold": ["expires_at"],
        "rate_hold": ["started_at", "expires_at"],
        "pause": ["until"],
    }.items():
        earlier = ", ".join(f"{column} = {column} - interval '{span}'" for column in columns)
        db.execute(f"update weir.{table} set {earlier}")


def isolate(db: Session, isolation: str) -> Session:
    """Sets the level of the session's transactions from now on."""
    db.execute(f"set default_transaction_isolation = '{isolation}'")
    return db


def patiently(action):
    """Repeats a transaction that could not be serialised, as its caller must."""
    while True:
        try:
            return action()
        except psycopg.errors.SerializationFailure:
            continue


def cost(db: Session, action):
    """Returns the action's result, and how many rows of Weir's tables it `read` and `written`."""
    counters = """
        select sum(pg_stat_get_xact_tuples_returned(oid)), sum(
          pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
          + pg_stat_get_xact_tuples_deleted(oid))
        from pg_class where relnamespace = %s::regnamespace"""
    db.execute("begin")
    before = db.row(counters, db.schema)
    result = action()
    after = db.row(counters, db.schema)
    db.execute("commit")
    return result, after[0] - before[0], after[1] - before[1]
