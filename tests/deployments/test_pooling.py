import pytest

from support.database import Database
from support.pooler import Pooler
from support.sampler import Sampler
from support.workers import ENDLESS_LEASE


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_everything_works_through_a_transaction_pool_of_two(
    cluster, own, cli, workers_on, isolation
):
    direct = cluster.connect()
    direct.execute(f"alter database postgres set default_transaction_isolation = '{isolation}'")
    pooled = own(Database(own(Pooler(direct, size=2)).url, "weir"))
    through = ["--database", pooled.url, "--schema", "weir"]
    cli.run("migrate", *through)
    sampler = Sampler(pooled)
    team = [workers_on(pooled).start() for _ in range(3)]
    sampler.wait_until_done(direct)

    # No notification gets through, so a heartbeat has to find this one.
    direct.wait_for_state(int(cli.run("enqueue", "job", *through).stdout), "completed")
    for worker in team:
        assert worker.stop() == 0
        assert worker.errors() == []
    assert direct.value("select count(*) from pg_locks where locktype = 'advisory'") == 0


def test_a_direct_url_brings_notifications_to_a_pooled_worker(cluster, own, workers_on):
    db = cluster.install()
    pooler = own(Pooler(db, size=1))
    workers_on(db).start(url=pooler.url, listen_url=db.url, lease=ENDLESS_LEASE)
    db.wait_for_state(db.enqueue(delay="1500ms"), "completed")
    direct = "select count(*) from pg_stat_activity where application_name = 'weir'"
    assert db.value(direct) == 2  # The listener, and the pool's one.


def test_a_direct_url_that_leads_to_another_database_is_refused(cluster, workers_on):
    db = cluster.install()
    cluster.run("createdb", "other")
    worker = workers_on(db).launch(listen_url=cluster.install(dbname="other").url)
    assert worker.wait() == 1
    assert "leads to another database" in worker.stderr


def test_a_worker_keeps_its_job_through_a_restart_of_the_pooler(cluster, own, workers_on):
    db = cluster.install()
    pooler, workers = own(Pooler(db)), workers_on(db)
    gate = workers.gate()
    job = db.enqueue(args=gate.args)
    worker = workers.start(url=pooler.url)
    worker.wait_for("start", job)
    pooler.kill()
    gate.open()
    worker.wait_for("end", job)
    pooler.start()
    db.wait_for_state(job, "completed")
    assert db.outcomes(job) == ["completed"]
