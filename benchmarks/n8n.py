"""The peer: n8n 2.41, tuned, on the same Postgres build.

It is measured when N8N names its executable and N8N_WORKFLOWS the folder of benchmark workflows;
otherwise the goals use its recorded figures.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import httpx
import psutil
import psycopg

from benchmarks.harness import Figure, load, new_home
from viska_pipeline.core.database.db import value

_URL = "http://127.0.0.1:42678/webhook"
_EVENT = '{"email": "ann@example.com", "name": "Ann Lee", "source": "web", "score": 7}'
_TABLES = """
CREATE TABLE events (id bigserial PRIMARY KEY, email text, name text, source text, score int);
CREATE TABLE leads (email text PRIMARY KEY, name text, company text, phone text)
"""


@dataclass(frozen=True)
class Peer:
    rate: float = 101
    p99_ms: float = 474
    single_p50_ms: float = 14
    batch_seconds: float = 7.7
    source: str = "recorded"


@cache
def peer():
    if not os.environ.get("N8N"):
        return Peer()
    links = [name for name, link in psutil.net_if_stats().items() if link.isup]
    assert links == ["lo"], "run n8n in a network namespace that has only loopback"
    with new_home() as app, app.db.connection() as admin:
        for name in ("n8n", "bench"):
            admin.execute(f"CREATE DATABASE {name}")
        login = {"host": "127.0.0.1", "port": admin.info.port, "user": "viska"}
        login["password"] = admin.info.password
        n8n = _install(app.home, login)
        with psycopg.connect(dbname="bench", autocommit=True, **login) as bench:
            bench.execute(_TABLES)
            with n8n("start") as server:
                try:
                    return _time(bench)
                finally:
                    server.terminate()


def _install(home, login):
    """Import the credential and workflows, and give a way to start n8n's commands."""
    workflows = os.environ["N8N_WORKFLOWS"]
    variables = os.environ | {f"DB_POSTGRESDB_{k.upper()}": str(v) for k, v in login.items()}
    variables |= {"DB_TYPE": "postgresdb", "DB_POSTGRESDB_DATABASE": "n8n"}
    variables |= {"N8N_EXPRESSION_ENGINE": "legacy", "DB_POSTGRESDB_POOL_SIZE": "10"}
    variables |= {"N8N_USER_FOLDER": str(home)}

    def n8n(*arguments):
        offline = ["bash", "-c", 'source "$N8N_WORKFLOWS/offline.env" && exec "$N8N" "$@"', "n8n"]
        return subprocess.Popen([*offline, *arguments], env=variables, stdout=subprocess.DEVNULL)

    credential = {"id": "benchpg000000001", "name": "bench", "type": "postgres"}
    credential["data"] = login | {"database": "bench", "ssl": "disable"}
    (home / "credential.json").write_text(json.dumps([credential]))
    for arguments in [
        ("import:credentials", f"--input={home / 'credential.json'}"),
        ("import:workflow", "--separate", f"--input={workflows}"),
        ("publish:workflow", "--id=nocodenosave"),
        ("publish:workflow", "--id=batch"),
    ]:
        assert n8n(*arguments).wait() == 0, arguments
    return n8n


def _time(bench):
    hook = f"{_URL}/nocode-nosave"
    for _ in range(300):
        with suppress(httpx.TransportError):
            httpx.post(hook, json=json.loads(_EVENT), timeout=60)
        if value(bench, "SELECT count(*) FROM events"):
            break
        time.sleep(1)
    load(hook, _EVENT, 8, seconds=10)
    answered, rate, _, p99 = load(hook, _EVENT, 32, seconds=15)
    assert value(bench, "SELECT count(*) FROM events") >= answered
    time.sleep(3)
    _, _, p50, _ = load(hook, _EVENT, 1, seconds=10)
    rows = (
        f"p{n}@example.com,Person {n},Firm {n % 97},512555{n % 10_000:04}" for n in range(100_000)
    )
    file = ("leads.csv", "\n".join(["email,name,company,phone", *rows]), "text/csv")
    started = time.perf_counter()
    httpx.post(f"{_URL}/batch", files={"file": file}, timeout=600).raise_for_status()
    seconds = time.perf_counter() - started
    assert value(bench, "SELECT count(*) FROM leads") == 100_000
    return Peer(rate, p99, p50, seconds, "this run")


def measure():
    n8n = peer()
    yield Figure(
        f"Peer: n8n ({n8n.source})",
        f"{n8n.rate:,.0f} requests/s, p99 {n8n.p99_ms:.0f} ms; one connection p50 "
        f"{n8n.single_p50_ms:.1f} ms; 100,000 rows in {n8n.batch_seconds:.1f} s",
    )
