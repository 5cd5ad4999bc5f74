"""deploy/nginx.conf under real nginx, with only its addresses and paths replaced."""

import shutil
import ssl
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.demo.loopback import served
from viska_pipeline.gateway.server import create_gateway

EXAMPLE = Path(__file__).parents[2] / "deploy/nginx.conf"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
TOKEN = "test-webhook-token"
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=viska"
    " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out fullchain.pem"
)


@pytest.fixture
def proxy(tmp_path, start, until):
    def launch(gateway_port):
        subprocess.run(CERTIFY.split(), cwd=tmp_path, check=True, capture_output=True)
        port, site = free_port(), EXAMPLE.read_text()
        for old, new in {
            "listen 443": f"listen 127.0.0.1:{port}",
            ":8700": f":{gateway_port}",
            "/etc/ssl/viska": tmp_path,
            "/var/log/nginx": tmp_path,
        }.items():
            assert old in site
            site = site.replace(old, str(new))
        buffers = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{name}_temp_path {tmp_path}/{name};" for name in buffers)
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
            f" http {{ access_log off; {folders} {site} }}"
        )
        start(NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf")
        trusted = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        client = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trusted, trust_env=False)

        def is_up():
            with suppress(httpx.ConnectError):
                return client.get("/healthz")

        until(is_up)
        return client

    return launch


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_it_passes_the_gateway_alone_and_logs_no_token(app, proxy, tmp_path, value):
    with served(create_gateway(app), TOKEN) as gateway:
        outside = proxy(gateway.base_url.port)
        sent = outside.post(f"/webhook/files/leads?token={TOKEN}", content=b"x" * 3 * 2**20)
        assert sent.json()["id"] == value("SELECT id FROM inbox")
        assert outside.post("/sourcing", json={}).status_code == 401
        assert {outside.get(path).status_code for path in ("/", "/sql", "/graphql")} == {404}
    with closing(outside):
        # With the gateway down, the CRM gets the one answer that it retries.
        assert outside.post(f"/inbound-text?token={TOKEN}", json={}).status_code == 429
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "/webhook/files/leads" in logs and TOKEN not in logs
