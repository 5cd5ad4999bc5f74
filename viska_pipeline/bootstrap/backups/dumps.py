"""Dumps a database and loads one, through files that have no name and so outlive no process."""

import fcntl
import os
import re
import subprocess
import tempfile
from itertools import takewhile
from pathlib import Path
from typing import IO

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from viska_pipeline.core.database.postgres import program
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.core.outgoing import outbox

# The lock waits out the psql of a killed restore, which goes on alone.
_MAKE_WAY = """SELECT pg_advisory_xact_lock(hashtextextended('migrate', 0));
DROP SCHEMA IF EXISTS public, observability, trading CASCADE; CREATE SCHEMA public"""
# Servers before 17 lack the setting, and only some patch releases know their own column option.
_NOT_PORTABLE = re.compile(rb"(?:SET transaction_timeout = 0|ALTER .* SET \(pg_attver=\d+\));$")


def dump(url: str, target: IO[bytes]) -> None:
    """Write the dump, and read every row of it back."""
    _run("pg_dump", "--format=custom", url=url, stdout=target)
    _run("pg_restore", "--file", os.devnull, stdin=target)


def load(url: str, dumped: IO[bytes], scratch: Path) -> None:
    """Replace Viska's tables with the dump's, and pause sending, in one transaction."""
    with tempfile.TemporaryFile(dir=scratch) as script:
        _run("pg_restore", "--no-owner", "--no-privileges", "--file=-", stdin=dumped, stdout=script)
        # pg_restore has set it to append.
        fcntl.fcntl(script, fcntl.F_SETFL, 0)
        script.seek(0)
        # Commented out in place, and only above the rows, whose text is anybody's.
        schema = list(takewhile(lambda line: not line.startswith(b"COPY "), script))
        script.seek(0)
        script.writelines(b"--" + row[2:] if _NOT_PORTABLE.match(row) else row for row in schema)
        _run(
            *("psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"),
            *("--command", _MAKE_WAY, "--file=-"),
            *("--command", f"SET search_path = public; {outbox.AFTER_RESTORE}"),
            url=url,
            stdin=script,
        )


def _run(
    *command: str, url: str = "", stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
) -> None:
    name, *arguments = command
    parts = conninfo_to_dict(url)
    # Other users can read a command line, but not its environment.
    password = {"PGPASSWORD": str(parts.pop("password"))} if "password" in parts else {}
    if url:
        arguments += ["--no-password", "--dbname", make_conninfo("", **parts)]
    if stdin:
        # The program shares the descriptor, which a buffered `seek` may leave where it was.
        stdin.flush()
        os.lseek(stdin.fileno(), 0, os.SEEK_SET)
    done = subprocess.run(
        [program(name), *arguments],
        env=os.environ | password,
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    if done.returncode:
        # The lines after an error may quote a row.
        said = done.stderr.decode(errors="replace").splitlines() or [f"exit {done.returncode}"]
        cause = next((line for line in said if "error:" in line.lower()), said[-1])
        raise ViskaError(f"{name} failed: {redact(cause)}")
