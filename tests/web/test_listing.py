"""Lists and counts agree with weir.jobs, and their cost does not follow the number of jobs."""

import random

import pytest

from support.limits import add

STATES = ["scheduled", "ready", "blocked", "running", "completed", "failed", "cancelled"]
ROWS_READ = """
    select sum(pg_stat_get_xact_tuples_returned(oid)) from pg_class
    where relnamespace = %s::regnamespace"""


def scatter(db, seed):
    """Leaves jobs in every state, some of them after a retry."""
    pick = random.Random(seed).choice
    extras = [{}, {}, {}, {"delay": "1h"}, {"concurrency": {"key": "k"}}, {"expected_at": "1h"}]
    jobs = [
        {"kind": pick("ab"), "queue": pick("pq"), "priority": pick([-1, 0, 1])}
        | {"labels": pick([{}, {"t": "x"}, {"t": ["x", "y=z"]}])}
        | pick(extras)
        for _ in range(150)
    ]
    ids = db.enqueue_many(jobs)
    endings = ["complete(%s, %s)", "fail(%s, %s, 'no', null, true)", "fail(%s, %s, 'no', '1h')"]
    for _ in range(3):
        for job in db.claim("p", 15) + db.claim("q", 15):
            db.execute(f"select weir.{pick(endings)}", job.id, job.attempt)
        db.execute("select weir.change_jobs('cancel', %s)", [pick(ids) for _ in range(8)])
        db.execute("select weir.change_jobs('retry', %s)", [pick(ids) for _ in range(40)])
    db.claim("p", 40)
    db.enqueue_many([{"kind": "a", "queue": pick("pq"), "delay": "1ms"} for _ in range(5)])


@pytest.mark.parametrize("seed", range(2))
def test_pages_and_counts_agree_with_the_view(db, site, seed):
    scatter(db, seed)
    filters = [
        ({}, "true"),
        ({"queue": "q"}, "queue = 'q'"),
        ({"kind": "a", "label": "t=x"}, "kind = 'a' and labels -> 't' ? 'x'"),
        ({"label": ["t=x", "t=y=z"]}, "labels -> 't' ? 'y=z'"),
        ({"since": "1h", "until": "0s"}, "true"),
        ({"until": "1h"}, "false"),
    ]
    for states in [[], ["failed", "ready"], *([state] for state in STATES)]:
        for query, condition in filters:
            matching = f"select id from weir.jobs where state = any(%s) and {condition} order by id"
            assert sorted(site.ids(state=states, limit=7, **query)) == db.column(
                matching, states or STATES
            )
    assert {state: count["jobs"] for state, count in site.get("counts").items()} == db.states()
    for queue in site.get("overview")["queues"]:
        for state in STATES[:4]:
            assert queue[state] == len(site.ids(queue=queue["queue"], state=state))


def test_each_state_has_its_own_order(db, site):
    late, soon = db.enqueue(delay="2h"), db.enqueue(delay="1h")
    low, high, higher = (db.enqueue(priority=-priority) for priority in range(3))
    assert site.ids() == [higher, high, low, soon, late]
    assert site.ids(state="scheduled") == [soon, late]
    assert site.ids(state="ready") == [higher, high, low]
    for job in (high, higher, low):
        db.execute("select weir.cancel(%s)", job)
    assert site.ids(state="cancelled") == [low, higher, high]


def test_a_search_that_runs_out_of_time_goes_on_where_it_stopped(db):
    ids = db.enqueue_many([{"kind": "rare" if n % 2500 == 0 else "job"} for n in range(5001)])
    found, cursors = [], [None]
    search = """select * from weir.search_jobs('{"kind": "rare"}', %s, 50, '0')"""
    while cursors[-1] or len(cursors) == 1:
        page = db.row(search, cursors[-1])
        found += page.ids
        cursors.append(page.next)
    assert found == ids[::-2500] and len(cursors) > 4


def test_an_action_on_a_filter_covers_all_its_pages_and_nothing_else(db, site):
    db.enqueue_many([{"kind": "a"}] * 2100 + [{"kind": "b"}])
    body, counts = {"filter": {"kind": "a"}, "cursor": None}, []
    while body["cursor"] or not counts:
        answer = site.post("jobs/cancel", body)
        counts.append(answer["outcomes"].get("cancelled", 0))
        body["cursor"] = answer["next"]
    assert sum(counts) == 2100 and max(counts) <= 1000
    assert db.states() == {"cancelled": 2100, "ready": 1}


def test_huge_jobs_give_small_pages(db, site):
    db.execute(
        "select weir.enqueue('big', to_jsonb(repeat('x', 10000000))) from generate_series(1, 50)"
    )
    (job,) = db.claim()
    db.execute("select weir.fail(%s, 1, repeat('y', 1000000))", job.id)
    for path in ["jobs", "errors", f"jobs/{job.id}/summary"]:
        answer = site.request("GET", f"api/v1/{path}")
        assert answer.status == 200 and len(answer.text) < 50_000
    assert len(site.get(f"jobs/{job.id}")["args"]) == 10_000_000


def test_counts_of_many_jobs_are_estimates_that_say_so_and_read_few_rows(db, site, size):
    many = size(150_000, 3_000_000)
    add(db, many, queue="deep")
    db.execute(f"""
        insert into weir.finished
        select now() - n * interval '25 minutes' / {many}, n, 'completed', array[n]
        from generate_series(1, {many}) n""")
    db.enqueue(queue="shallow")
    deep, shallow = site.get("overview")["queues"]
    assert deep["estimated"] == ["ready"] and deep["ready"] == pytest.approx(many, rel=0.3)
    assert (shallow["estimated"], shallow["ready"]) == ([], 1)
    steps = site.get("history")["steps"]
    assert sum(step["completed"] for step in steps) == pytest.approx(many, rel=0.1)
    assert (steps[0]["estimated"], steps[-2]["estimated"]) == ([], ["completed"])

    pages = ["overview", "counts", "history", "durations", "errors", "jobs", "limits", "diagnosis"]
    calls = [f"get_{name}('{{}}')" for name in pages] + ["report_metrics()"]
    calls += [
        f"""get_jobs('{{"state": ["{state}"]}}')""" for state in STATES if state != "completed"
    ]
    for call in calls:
        db.execute("begin")
        before = db.value(ROWS_READ, db.schema)
        db.execute(f"select weir.{call}")
        assert db.value(ROWS_READ, db.schema) - before < many / 3, call
        db.execute("commit")


def test_a_sparse_history_with_a_burst_is_not_blown_up(db, site):
    db.execute("""
        insert into weir.finished
        select now() - interval '3 hours' + n * interval '1 ms', n, 'completed', array[n, n]
        from generate_series(1, 3000) n""")
    steps = site.get("history", window="24h")["steps"]
    assert sum(step["completed"] for step in steps) == pytest.approx(6000, rel=0.1)
