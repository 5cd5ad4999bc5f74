"""The processes that make up a running Viska."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import orjson

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import LOCATION, WARM_SOCKET_VARIABLE, prepare
from viska_pipeline.core.database.postgres import port_is_free
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.passes import sign_in_link
from viska_pipeline.core.storage.files import locked
from viska_pipeline.worker.supervisor import Child, Supervisor


@contextmanager
def only_stack(app: App) -> Iterator[None]:
    """Two daemons on one home would fire every schedule twice."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(app.home / "up.lock", wait=False))
        except BlockingIOError:
            raise Refused(f"Viska is already running on {app.home}") from None
        yield


def run_stack(
    app: App, stop: threading.Event, say: Callable[[str], None], *, dev: bool = False
) -> None:
    """With `dev`, only the console and Dagster, whose code can be reloaded from its UI."""
    platform = app.settings.platform
    listeners = {
        "gateway": (platform.gateway_host, platform.gateway_port),
        "console": ("127.0.0.1", platform.console_port),
        "dagster": ("127.0.0.1", platform.dagster_port),
    }
    if dev:
        del listeners["gateway"]
    # The code server runs whatever it is told to, so only this user may reach its sockets.
    with only_stack(app), tempfile.TemporaryDirectory(prefix="viska-") as private:
        for name, (host, port) in listeners.items():
            if not port_is_free(port, host):
                raise Refused(f"port {port} is taken; set VISKA_{name.upper()}_PORT to another")
        prepare(app)

        def announce() -> None:
            say(f"Console  {sign_in_link(platform, app.now())}")
            if not dev:
                say(f"Gateway  http://{platform.gateway_host}:{platform.gateway_port}")
            say(f"Dagster  http://127.0.0.1:{platform.dagster_port}")
            say(f"Drop files into {app.landing.root}")
            say("Viska is up. Ctrl-C stops it.")

        Supervisor(app, _children(app, Path(private), dev), say).run(stop, announce)


def _children(app: App, private: Path, dev: bool) -> list[Child]:
    platform = app.settings.platform
    socket, workspace = private / "code", private / "workspace.yaml"
    location = {"grpc_server": {"socket": str(socket), "location_name": "viska"}}
    workspace.write_bytes(orjson.dumps({"load_from": [location]}))
    serve = (sys.executable, "-m", "viska_pipeline", "serve")
    shared = [
        Child("console", (*serve, "console"), platform.console_port),
        Child("daemon", (*serve, "daemon", str(workspace)), needs=socket, plans_ahead=True),
        Child("ui", (*serve, "ui", str(workspace)), platform.dagster_port, socket),
    ]
    if dev:
        # This server puts a second socket in the temporary folder.
        os.environ["TMPDIR"] = str(private)
        code = (sys.executable, "-m", "dagster", "code-server", "start", "--socket", str(socket))
        return [Child("code", (*code, *LOCATION)), *shared]
    os.environ[WARM_SOCKET_VARIABLE] = str(private / "warm")
    return [
        Child("gateway", (*serve, "gateway"), platform.gateway_port),
        Child("worker", (*serve, "worker"), plans_ahead=True),
        Child("code", (*serve, "code", str(socket))),
        *shared,
    ]
