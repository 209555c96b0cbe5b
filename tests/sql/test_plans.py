"""Cost follows the work done, whatever the planner believes. It is counted, never timed."""

import pytest

BACKLOG = 20_000

READS = """
    select sum(pg_stat_get_xact_tuples_returned(oid)) as rows,
           sum(pg_stat_get_xact_blocks_fetched(oid)) as pages
    from pg_class where relnamespace = %s::regnamespace"""

WORKER_CLAIM = """
    select cardinality(ids) as count, bookmark::text from weir.claim_for_worker(
      1, nextval('weir.job_id'), jsonb_populate_record(null::weir.appetite, %s),
      rewind => %s, expects_limits => false, bookmark => %s::weir.bookmark)"""

APPETITE = {"excluded": [], "in_order": False, "kinds": {"job": True}, "slots": 1, "ahead": 4}
APPETITE |= {"bytes": 10**6, "suspects": 0}


def register_worker(db):
    about = {"host": "test", "pid": 1, "queues": "*", "concurrency": 1}
    db.execute("select weir.renew_worker(1, true, '1 hour', %s, '{}')", about)


def measure(db, action):
    """Returns the action's result, and the rows and pages that it read in Weir's tables."""
    db.execute("begin")
    before = db.row(READS, db.schema)
    result = action()
    after = db.row(READS, db.schema)
    db.execute("commit")
    return result, after.rows - before.rows, after.pages - before.pages


def every_operation(db) -> dict:
    """Runs each on a few jobs, and returns the rows and pages that each read."""
    costs = {}

    def run(name, sql, *params):
        result, *costs[name] = measure(db, lambda: db.rows(sql, *params))
        return result

    ((later,),) = run("enqueue", """select id from weir.enqueue('job', '{}', '{"delay": "1h"}')""")
    jobs = [{"kind": "job", "priority": -1}] * 10 + [{"kind": "job", "queue": "other"}] * 5
    run("enqueue_many", "select weir.enqueue_many(%s -> 'jobs')", {"jobs": jobs})
    claimed = run("claim", "select id, attempt from weir.claim('default', 4, '1 hour')")
    assert len(claimed) == 4
    run("extend", "select weir.extend(%s, %s, '1 hour')", *claimed[0])
    run("complete", "select weir.complete(%s, %s)", *claimed[0])
    run("fail", "select weir.fail(%s, %s, 'no', '1 hour')", *claimed[1])
    run("release", "select weir.release(%s, %s)", *claimed[2])
    run("cancel ready", "select weir.cancel(%s)", claimed[2].id)
    run("cancel scheduled", "select weir.cancel(%s)", later)
    run("retry", "select weir.retry(%s)", later)
    run("claim nothing", "select weir.claim('empty')")
    for queues in (None, ["default", "other", "empty"]):
        appetite = APPETITE | {"queues": queues}
        assert run(f"worker on {queues}", WORKER_CLAIM, appetite, True, None)[0].count == 5
    run("outlook", "select weir.outlook(null, true)")
    run("maintain", "select weir.maintain()")
    return costs


def load_backlog(db):
    """Jobs in every state."""
    for options in ({}, {"delay": "1h"}, {"queue": "busy"}):
        db.enqueue_many([{"kind": "job", **options}] * BACKLOG)
    db.execute("select count(*) from weir.claim('busy', %s, '1 hour')", BACKLOG // 2)
    db.execute("select weir.complete(id, attempt) from weir.claim('busy', %s)", BACKLOG // 4)
    # Whether dead rows can be skipped depends on other tests' snapshots, so leave none.
    for table in ("ready", "lease"):
        db.execute(f"""
            create temp table kept as select * from weir.{table}; delete from weir.{table};
            truncate weir.{table}; insert into weir.{table} select * from kept; drop table kept""")


@pytest.mark.parametrize("statistics", ["absent", "taken when empty", "taken when small", "fresh"])
def test_no_operation_reads_the_backlog(db, statistics):
    tables = db.column("select tablename from pg_tables where schemaname = %s", db.schema)
    analyze = "analyze " + ", ".join(f"weir.{table}" for table in tables)
    for table in tables:
        db.execute(f"alter table weir.{table} set (autovacuum_enabled = off)")
    register_worker(db)
    if statistics == "taken when empty":
        db.execute(analyze)
    every_operation(db)
    if statistics == "taken when small":
        db.execute(analyze)
    load_backlog(db)
    if statistics == "fresh":
        db.execute(analyze)

    for name, (rows, pages) in every_operation(db).items():
        assert rows < 200 and pages < 300, f"{name} read {rows} rows on {pages} pages"


def test_plans_cached_while_the_tables_were_small_still_use_their_indexes(db):
    register_worker(db)
    tables = db.column("select tablename from pg_tables where schemaname = %s", db.schema)
    for table in tables:
        db.execute(f"alter table weir.{table} set (autovacuum_enabled = off); analyze weir.{table}")
    # PostgreSQL keeps a plan from the sixth run on.
    for _ in range(7):
        every_operation(db)
    loader = db.connect()
    for options in ({}, {"delay": "1h"}):
        loader.enqueue_many([{"kind": "job", **options}] * BACKLOG)

    for name, (rows, pages) in every_operation(db).items():
        assert rows < 1000 and pages < 1000, f"{name} read {rows} rows on {pages} pages"


def test_a_claim_never_takes_more_than_it_asked_for_under_a_nested_loop(db):
    db.enqueue()
    db.execute("analyze weir.ready, weir.job, weir.lease")
    db.enqueue_many([{"kind": "job"}] * 100)
    db.execute("set enable_hashjoin = off; set enable_mergejoin = off; set enable_material = off")
    assert len(db.claim()) == 1
    assert db.states() == {"running": 1, "ready": 100}


@pytest.mark.parametrize("obstacle", ["dead rows under an old snapshot", "jobs of another kind"])
def test_a_workers_place_passes_what_it_cannot_take(db, obstacle):
    register_worker(db)
    db.begin("repeatable read").execute("select 1")
    db.enqueue_many([{"kind": "other"}] * BACKLOG + [{"kind": "job"}] * 10)
    if obstacle == "dead rows under an old snapshot":
        db.execute("select count(*) from weir.claim('default', %s)", BACKLOG)
    appetite = APPETITE | {"queues": None}

    first, from_head, _ = measure(db, lambda: db.row(WORKER_CLAIM, appetite, True, None))
    second, from_place, _ = measure(
        db, lambda: db.row(WORKER_CLAIM, appetite, False, first.bookmark)
    )
    assert (first.count, second.count) == (5, 5)
    assert from_head >= BACKLOG
    assert from_place < 50
