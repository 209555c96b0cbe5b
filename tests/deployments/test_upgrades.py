"""Rolling deploys, and migrations from a build whose functions and views were different."""

import secrets
from collections import Counter

import pytest

from support.limits import add
from support.programs import BUILD
from support.sampler import Sampler
from support.waiting import wait_until

DEFINITIONS = """
    select p.oid::regprocedure::text, pg_get_functiondef(p.oid) from pg_proc p
    where p.pronamespace = %(schema)s::regnamespace
    union all
    select c.relname, pg_get_viewdef(c.oid) from pg_class c
    where c.relnamespace = %(schema)s::regnamespace and c.relkind = 'v' order by 1"""

# What an earlier build may have had in the place of today's.
EARLIER = {
    "result": """drop function weir.complete;
        create function weir.complete(id bigint, attempt int, result jsonb = null) returns date
        language sql as 'select null::date'""",
    "parameter names": """drop function weir.release;
        create function weir.release(a bigint, b int, c interval) returns void
        language sql as ''""",
    "fewer parameters": """drop function weir.claim;
        create function weir.claim(queue text) returns void language sql as ''""",
    "procedure": """drop function weir.cancel;
        create procedure weir.cancel(id bigint) language sql as ''""",
    "result under a view": """drop function weir.final_state cascade;
        create function weir.final_state(outcome weir.outcome) returns int
        language sql as 'select 1';
        create view weir.jobs as select weir.final_state('completed') as id""",
    "view columns": "alter view weir.attempts rename column worker to who",
    "since removed": """create function weir.gone() returns int language sql as 'select 1';
        create view weir.lost as select weir.gone();
        update weir.installed set names = names || '{gone,lost}'""",
}


def definitions(db) -> list:
    return db.connection.execute(DEFINITIONS, {"schema": db.schema}).fetchall()


def pretend_earlier(db, *changes: str) -> None:
    for change in changes:
        db.execute(EARLIER[change])
    db.execute("update weir.installed set checksum = 'earlier'")


@pytest.fixture
def role(db):
    name = f"role_{secrets.token_hex(6)}"
    db.execute(f"create role {name}")
    yield name
    db.execute(f"drop owned by {name} cascade; drop role {name}")


def test_a_migration_leaves_exactly_what_a_fresh_install_has(db, cli):
    fresh, job = definitions(db), db.enqueue()
    pretend_earlier(db, *EARLIER)
    cli.run("migrate")
    assert definitions(db) == fresh
    assert [claimed.id for claimed in db.claim()] == [job]


def test_grants_outlast_the_functions_and_views_that_had_to_be_made_again(db, cli, role):
    pretend_earlier(db, "result", "fewer parameters", "view columns")
    db.execute(f"grant execute on function weir.complete, weir.claim to {role} with grant option")
    db.execute(f"grant select on weir.attempts to {role}")
    cli.run("migrate")
    may_pass_on = f"has_function_privilege('{role}', p.oid, 'execute with grant option')"
    granted = (
        f"select proname from pg_proc p where pronamespace = %s::regnamespace and {may_pass_on}"
    )
    assert sorted(db.column(granted, db.schema)) == ["claim", "complete"]
    assert db.value("select has_table_privilege(%s, 'weir.attempts', 'select')", role)


def test_the_users_own_objects_stay_and_one_that_is_in_the_way_is_named(db, cli):
    db.execute("""
        create function weir.mine() returns int language sql as 'select 7';
        create view weir.my_jobs as select id from weir.jobs;
        create view weir.my_attempts as select job_id from weir.attempts""")
    pretend_earlier(db, "result", "view columns")
    before = definitions(db)
    assert "my_attempts" in cli.run("migrate", status=1).stderr
    assert definitions(db) == before

    db.execute("drop view weir.my_attempts")
    cli.run("migrate")
    assert db.row("select weir.mine(), count(*) from weir.my_jobs") == (7, 0)


def test_what_a_superuser_migrates_still_belongs_to_the_owner(empty_db, cli):
    db, owner = empty_db, f"role_{secrets.token_hex(6)}"
    db.execute(f"create role {owner}; create schema {db.schema} authorization {owner}")
    try:
        cli.run("migrate", "--database", db.url_with(options=f"-c role={owner}"))
        db.execute(f"set role {owner}")
        pretend_earlier(db, "result")
        db.execute("reset role")
        cli.run("migrate")
        owners = """select distinct proowner::regrole::text from pg_proc
                    where pronamespace = %s::regnamespace"""
        assert db.column(owners, db.schema) == [owner]
    finally:
        db.execute(f"drop owned by {owner} cascade; drop role {owner}")


def test_a_worker_whose_exchange_an_upgrade_took_away_exits_and_says_why(db, workers):
    worker = workers.start(lease=600)
    db.wait_for_state(db.enqueue(), "completed")
    db.execute("""update weir.installed set version = version + 1, oldest_program = version + 1;
                  drop procedure weir.exchange""")
    db.enqueue()
    assert worker.wait() == 1
    assert "upgrade the program" in worker.stderr


def test_a_migration_gives_way_to_a_long_transaction_while_old_workers_stay_busy(
    db, workers, cli, size
):
    backlog = len(add(db, size(100, 1_000_000), kind="unserved", queue="aside"))
    files = "select pg_relation_filenode('weir.job'), pg_relation_filenode('weir.ready')"
    files_before = db.row(files)
    team = [workers.start(lease=60) for _ in range(2)]
    reader = db.begin()
    reader.execute("select from weir.attempt")
    migration = cli.start(db.url, db.schema, program=BUILD / "tests" / "next_migrate")
    waiters = (
        "select pid from pg_locks where relation = 'weir.attempt'::regclass and mode ~ '^AccessEx'"
    )
    tries, samplers = set(), []

    def keep_busy() -> None:
        tries.update(db.column(waiters))
        samplers.append(Sampler(db))
        samplers[-1].wait_until_done(db)

    def has_tried_twice() -> bool:
        if set(db.column(waiters)) - tries:
            keep_busy()
        return len(tries) >= 2

    wait_until(has_tried_twice)
    reader.execute("commit")
    while migration.running:
        db.enqueue_many([{"kind": "job", "args": {"sleep": 0.001}}] * 20)
    assert migration.wait() == 0, migration.stderr

    assert db.row("select version, (select count(note) from weir.job) from weir.installed") == (
        2,
        0,
    )
    team.append(workers.start())
    keep_busy()
    wait_until(
        lambda: db.states().keys() == {"completed", "ready"} and db.states()["ready"] == backlog
    )
    assert db.row(files) == files_before, "no table was rewritten"
    assert set(Counter(job for worker in team for job in worker.started()).values()) == {1}
    assert all(worker.running for worker in team)


def test_a_rolling_deploy_leaves_a_new_kind_to_the_new_workers(db, workers, cli):
    old = [workers.start() for _ in range(2)]
    # They are ahead in the queue and on the key, and must not keep the old kind from either.
    shared = {"concurrency": {"key": "shared"}}
    new_jobs = db.enqueue_many([{"kind": "new", **shared}] * 20 + [{"kind": "new"}] * 200)
    db.enqueue_many([{"kind": "job", **shared}] * 20)
    db.wait_for_states(completed=20, ready=220)
    assert cli.json("stats")[0]["unserved"]

    for worker in old:
        db.enqueue_many([{"kind": "job", "args": {"sleep": 0.002}, **shared}] * 30)
        workers.start(kinds=["job", "new"])
        assert worker.stop() == 0
        assert not set(worker.started()) & set(new_jobs)
    db.wait_for_states(completed=300)
    assert db.rows("select attempt, count(*) from weir.attempts group by 1") == [(1, 300)]
