"""Fixtures: a real Postgres for the whole run, and a new database and home for each test."""

import itertools
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database import db
from viska_pipeline.core.database.migrate import migrate
from viska_pipeline.core.database.postgres import EmbeddedPostgres, free_port
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.definitions.gates import require_gates
from viska_pipeline.demo.loopback import SettableClock, served, write_settings
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TOKENS = {"webhook_token": "test-webhook-token", "operator_token": "test-operator-token"}
# After each of these a request is answered without waiting for its work.
DEADLINES = (
    "console.handling._PATIENCE_SECONDS",
    "gateway.routes.chat._DEADLINE_SECONDS",
    "gateway.server._COUNTER_SECONDS",
    "realestate.buyers.capture.handlers._GEOCODER_SECONDS",
    "realestate.calls.market.PATIENCE_SECONDS",
    "wiring.realestate.buyers.routes._CAPTURE_SECONDS",
    "wiring.realestate.calls.routes.call_webhooks._DEADLINE_SECONDS",
    "wiring.realestate.calls.routes.call_webhooks._RECORD_SECONDS",
    "wiring.realestate.enrichment.routes._LIVE_SECONDS",
    "wiring.realestate.filings.routes._PORTAL_SECONDS",
    "wiring.realestate.outreach.routes.conversations._DEADLINE_SECONDS",
)

settings.register_profile(
    "viska", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("viska")
# Hypothesis also draws from the constants of every module loaded so far, so that its examples
# would depend on which tests the same worker had run before.
providers.HypothesisProvider._local_constants = providers.Constants()
_numbers = itertools.count()
# A suite that is started in the background ignores Ctrl-C, and Dagster would copy that to SIGTERM.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not SHARED.is_dir():
        if os.environ.get("CI"):
            pytest.fail("CI must run the corpus tests, and ../shared is missing")
        pytest.skip("the public samples in ../shared are not here")


@pytest.fixture(autouse=True)
def clean_environment(tmp_path):
    """No test sees the developer's own home or vendors, or an earlier test's variables."""
    saved = dict(os.environ)
    for name in saved:
        if name.startswith(("VISKA_", "DAGSTER_")):
            del os.environ[name]
    os.environ["VISKA_HOME"] = str(tmp_path / "my home")
    yield
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture(scope="session")
def shared():
    return SHARED


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """An administrator's connection to a server whose `viska` database is the migrated template."""
    postgres = EmbeddedPostgres(tmp_path_factory.mktemp("postgres"))
    postgres.attach()
    try:
        with psycopg.connect(postgres.url(), autocommit=True) as template:
            migrate(template)
            # This server is thrown away. The tests of durability start their own.
            template.execute("ALTER SYSTEM SET fsync = off")
            template.execute("SELECT pg_reload_conf()")
        with psycopg.connect(postgres.url(), dbname="postgres", autocommit=True) as admin:
            yield admin, postgres.url()
    finally:
        postgres.detach()


@pytest.fixture
def new_database(cluster):
    admin, template_url = cluster
    names = []

    def create():
        names.append(f"test_{next(_numbers)}")
        admin.execute(f"CREATE DATABASE {names[-1]} TEMPLATE viska")
        return f"{template_url.rpartition('/')[0]}/{names[-1]}"

    yield create
    for name in names:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        admin.execute(f"DROP DATABASE IF EXISTS {name}_dagster WITH (FORCE)")


@pytest.fixture
def clock():
    return SettableClock()


@pytest.fixture
def make_app(new_database, clock, tmp_path, request):
    """Builds an app from parts of `viska.toml`. The first one's home is `VISKA_HOME`."""
    homes = (tmp_path / f"my home{suffix}" for suffix in itertools.chain([""], itertools.count(2)))
    # Each business is tested with the other switched off.
    folder = request.path.relative_to(ROOT / "tests").parts[0]
    alone = {"realestate": {"fund": False}, "fund": {"realestate": False}}.get(folder, {})
    with ExitStack() as stack:

        def make(*parts):
            home = next(homes)
            ports = {f"{name}_port": free_port() for name in ("gateway", "console", "dagster")}
            base = {"database_url": new_database(), "cache_dir": str(ROOT / ".pytest_cache/viska")}
            write_settings(home, base, TOKENS, ports, alone, *parts)
            return stack.enter_context(App(home, clock, require_gates))

        yield make


@pytest.fixture
def config():
    """The parts of `viska.toml` for `app`. Override it to add simulators and settings."""
    return []


@pytest.fixture
def app(make_app, config):
    return make_app(*config)


@pytest.fixture
def tx(app):
    """A connection in autocommit."""
    with app.db.connection() as connection:
        yield connection


@pytest.fixture
def rows(tx):
    return lambda query, params=None: db.rows(tx, query, params)


@pytest.fixture
def value(tx):
    return lambda query, params=None: db.value(tx, query, params)


@pytest.fixture
def ingest(app, tmp_path):
    """`ingest(kind, path)` or `ingest(kind, name, content)`: the receipt of `viska ingest`."""

    def land(kind, path, content=None):
        if content is not None:
            path = tmp_path / path
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return ingest_file(app.db, app.inbox, kind, path)

    return land


@pytest.fixture
def patient():
    """Lifts the `DEADLINES`, which a busy machine would miss. `undo()` brings them back."""
    with pytest.MonkeyPatch.context() as patch:
        for name in DEADLINES:
            patch.setattr(f"viska_pipeline.{name}", 50)
        yield patch


@pytest.fixture
def gateway(app, patient):
    """A client of the real gateway, holding the operator's token."""
    from viska_pipeline.gateway.server import create_gateway

    with served(create_gateway(app), TOKENS["operator_token"]) as client:
        yield client


@pytest.fixture
def telegram():
    with TelegramSimulator() as simulator:
        yield simulator


@pytest.fixture
def model():
    with OpenRouterSimulator() as simulator:
        yield simulator


@pytest.fixture
def instance():
    import dagster as dg

    with dg.DagsterInstance.ephemeral() as ephemeral:
        yield ephemeral


@pytest.fixture
def definitions(app):
    from viska_pipeline.definitions.build import build_definitions

    return app.once(build_definitions)


@pytest.fixture
def run(app, instance):
    """Runs a Dagster job as `viska run` does, and gives its report."""
    from viska_pipeline.definitions.launch import run_job

    return lambda job, days=None, partition=None: run_job(app, job, days, partition, instance)


@pytest.fixture
def materialize(definitions, instance):
    """Materialises the named tables alone, with their checks, and gives Dagster's result."""
    from assets.tables import key

    def go(*tables, **options):
        job = definitions.resolve_implicit_global_asset_job_def()
        return job.execute_in_process(
            {"loggers": {"console": {"config": {"log_level": "ERROR"}}}},
            instance,
            asset_selection=list(map(key, tables)),
            raise_on_error=False,
            **options,
        )

    return go


@pytest.fixture
def viska():
    """Runs the real command on `VISKA_HOME`. Ask for `app` too, or it starts its own Postgres."""

    def call(*arguments, **variables):
        command = [sys.executable, "-m", "viska_pipeline", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)

    return call


@pytest.fixture
def scrub(tx, clock):
    """Stand in for today's whole national registry of area code 512, with nobody on it."""
    query = """INSERT INTO dnc_scrubs VALUES ('+1512', 'national', %s)
        ON CONFLICT (covers, registry) DO UPDATE SET scrub_date = excluded.scrub_date"""
    return lambda: tx.execute(query, [clock().date()])
