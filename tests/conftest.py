"""Fixtures for the black-box tests. Each test has a schema of its own, so any may run at once.

WEIR_TEST_DATABASE_URL names a running server, and WEIR_BUILD_DIR the build folder.
"""

import os
from contextlib import closing

import pytest

from support import waiting
from support.cluster import Cluster
from support.database import Database
from support.pooler import Pooler
from support.programs import Cli
from support.proxy import Proxy
from support.server import Server
from support.workers import Workers


def pytest_addoption(parser):
    parser.addoption("--pooled", action="store_true", help="run Weir's programs through PgBouncer")
    parser.addoption("--large-ids", action="store_true", help="start every sequence near 2^31")
    parser.addoption("--full-size", action="store_true", help="use the largest backlogs")


def pytest_configure(config):
    if config.getoption("full_size"):
        waiting.PATIENCE *= 20


@pytest.fixture
def size(pytestconfig):
    """Chooses between a backlog that is quick to test and one as large as users have."""
    return lambda usual, full: full if pytestconfig.getoption("full_size") else usual


@pytest.fixture(scope="session")
def database_url(pytestconfig):
    if pytestconfig.getoption("pooled"):
        # PgBouncer never runs as root, and so could not reach a private server that root started.
        with closing(Cluster()) as cluster:
            yield cluster.create().start().url
    elif url := os.environ.get("WEIR_TEST_DATABASE_URL"):
        yield url
    else:
        pytest.exit("set WEIR_TEST_DATABASE_URL, or run scripts/test", returncode=2)


@pytest.fixture(scope="session")
def pooled_url(database_url, pytestconfig):
    if not pytestconfig.getoption("pooled"):
        yield None
        return
    with closing(Database(database_url)) as direct, closing(Pooler(direct, size=5)) as pooler:
        yield pooler.url


@pytest.fixture
def empty_db(database_url, pooled_url):
    """A schema name that nothing is installed under yet."""
    database = Database(database_url)
    database.pooled_url = pooled_url
    yield database
    database.drop()


@pytest.fixture
def cli(empty_db, tmp_path):
    """Runs `weir` in `tmp_path`, on the test's schema. Ask for `db` too to have it migrated."""
    variables = {"WEIR_DATABASE_URL": empty_db.url, "WEIR_SCHEMA": empty_db.schema}
    if empty_db.pooled_url:
        variables |= {"WEIR_DATABASE_URL": empty_db.pooled_url, "WEIR_LISTEN_URL": empty_db.url}
    with closing(Cli(tmp_path, variables)) as runner:
        yield runner


@pytest.fixture
def db(empty_db, cli, pytestconfig):
    """A fresh installation."""
    cli.run("migrate")
    if pytestconfig.getoption("large_ids"):
        sequences = "pg_class where relkind = 'S' and relnamespace = %s::regnamespace"
        empty_db.execute(
            f"select setval(oid, 2147483645) from {sequences} and relname ~ '_(id|seq)$'",
            empty_db.schema,
        )
    return empty_db


@pytest.fixture
def proxy(db):
    with closing(Proxy(db)) as relay:
        yield relay


@pytest.fixture
def server():
    with closing(Server()) as own:
        yield own


@pytest.fixture
def workers(db, tmp_path):
    """Starts worker processes with C++ handlers, and kills them when the test ends."""
    with closing(Workers(db, tmp_path)) as started:
        yield started


@pytest.fixture
def server_workers(server, tmp_path):
    """The same, on the test's own `server`."""
    with closing(Workers(server.db, tmp_path)) as started:
        yield started
