"""Runs the dbt project that ships in the package."""

import gc
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson

from viska_pipeline.core.database.db import Database, claim
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.core.storage.files import locked, write_atomically

PROJECT = Path(str(files("dbt_project")))
# dbt keeps its state in globals.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class NodeResult:
    status: str
    message: str
    failures: int


def digest_project(also: bytes) -> str:
    """Changes with any model, test or macro, and with `also`."""
    digest = hashlib.sha256(also)
    for path in sorted([*PROJECT.rglob("*.sql"), *PROJECT.rglob("*.yml")]):
        digest.update(bytes(path.relative_to(PROJECT)) + path.read_bytes())
    return digest.hexdigest()[:16]


class Dbt:
    def __init__(self, db: Database, cache: Path) -> None:
        self._db = db
        self._cache = cache.absolute() / "dbt"

    def keep(self, name: str, made_by: bytes, make: Callable[[], bytes]) -> bytes:
        """What `make` gives, made once for each state of the project and of `made_by`."""
        stored = self._cache / f"{name}.{digest_project(made_by)}"
        with locked(self._cache / "parse.lock"):
            if not stored.exists():
                made = make()
                for outdated in self._cache.glob(f"{name}.*"):
                    outdated.unlink()
                write_atomically(stored, made)
            return stored.read_bytes()

    def manifest(self) -> Mapping[str, Any]:
        """Parsing opens no connection. It also fills dbt's caches, which halves a later build."""
        with self._invoke(["parse"], {}) as (_, target):
            manifest: Mapping[str, Any] = orjson.loads((target / "manifest.json").read_bytes())
        return manifest

    def build(self, names: Sequence[str], variables: Mapping[str, str]) -> dict[str, NodeResult]:
        """Build the named models and run the named tests, and nothing else."""
        return self.run(["build", "--indirect-selection=empty", "--select", *names], variables)

    def run(self, arguments: Sequence[str], variables: Mapping[str, str]) -> dict[str, NodeResult]:
        # Two builds of one model would trip over its temporary table.
        with self._db.connection() as connection, claim(connection, "dbt", wait=True):
            info = connection.info
            target = {
                "DBT_PG_HOST": info.host,
                "DBT_PG_PORT": str(info.port),
                "DBT_PG_USER": info.user,
                "DBT_PG_DATABASE": info.dbname,
                "DBT_ENV_SECRET_PG_PASSWORD": info.password,
                "DBT_PG_SSLMODE": info.get_parameters().get("sslmode", "prefer"),
            }
            variables = {**variables, **target}
            with self._invoke([*arguments, "--no-write-json"], variables) as (done, _):
                return {
                    each.node.unique_id: NodeResult(
                        str(each.status), redact(each.message or ""), each.failures or 0
                    )
                    for each in done
                }

    @contextmanager
    def _invoke(
        self, arguments: Sequence[str], variables: Mapping[str, str]
    ) -> Iterator[tuple[Any, Path]]:
        """Call dbt in this process, and give its result and the folder of its files."""
        self._cache.mkdir(parents=True, exist_ok=True)
        # dbt's notes on its last parse save seconds. They hold no credential in the clear.
        notes = self._cache / "partial_parse.msgpack"
        with tempfile.TemporaryDirectory(dir=self._cache) as target:
            options = [
                *("--project-dir", PROJECT, "--profiles-dir", PROJECT),
                *("--target-path", target, "--log-path", target),
                *("--log-level", "none", "--log-level-file", "none"),
                *(("--partial-parse-file-path", notes) if notes.exists() else ()),
                "--no-send-anonymous-usage-stats",
                # It starts a pool of threads, for which a forked run would wait for ever.
                "--no-static-parser",
            ]
            with _running(variables):
                from dbt.cli.main import dbtRunner

                outcome = dbtRunner().invoke([*arguments, *map(str, options)])
            if isinstance(outcome.exception, Exception):
                raise ViskaError(f"dbt failed: {redact(str(outcome.exception)[-1500:])}")
            if outcome.exception:
                # The run was terminated.
                raise outcome.exception
            # Notes made without a database's variables are of no use to the next build.
            if (fresh := Path(target, notes.name)).exists() and (variables or not notes.exists()):
                fresh.replace(notes)
            yield outcome.result, Path(target)


@contextmanager
def _running(variables: Mapping[str, str]) -> Iterator[None]:
    """dbt reads its variables only from the environment."""
    with _one_at_a_time:
        before = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        # Collecting garbage would take a quarter of its time.
        gc.disable()
        try:
            yield
        finally:
            gc.enable()
            for name in variables:
                del os.environ[name]
            os.environ.update(before)
