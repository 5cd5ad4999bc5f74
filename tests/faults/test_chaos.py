"""The real stack under load, while its processes, disk, clock, folders and vendors fail."""

import os
import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files

import httpx
import pytest

from tests.faults.desk import Desk
from tests.faults.havoc import Spoiler, Stack, alive, fill, read_only
from tests.faults.load import AT_THE_DESK, Load
from tests.health.test_retention import unstated_in_home
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import open_instance
from viska_pipeline.core.database import db
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.simulators import highlevel, openrouter, telegram
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.county_sites import CountySitesSimulator
from viska_pipeline.realestate.filings.settings import PULLS

FULL = int(os.environ.get("CHAOS_ARRIVALS", 10_000))
SEED = int(os.environ.get("CHAOS_SEED", 1))
SHORT = 200

CRM_FAULTS = [
    Fault(acts=True, delay=3),
    Fault(Reply({"message": "slow down"}, 429, {"Retry-After": "1"})),
    Fault(Reply({"statusCode": 500, "message": "not sent"})),
    Fault(highlevel.error(504, "timed out"), acts=True),
    Fault(highlevel.error(502, "lost")),
]
CHAT_FAULTS = [
    Fault(Reply({"ok": False, "parameters": {"retry_after": 1}}, 429)),
    Fault(Reply({"ok": False, "description": "not sent"})),
    Fault(acts=True, delay=11),
]
MODEL_FAULTS = [
    Fault(openrouter.error(502, status=200)),
    Fault(openrouter.error(429)),
    Fault(delay=3),
]
SITE_FAULTS = [Fault(Reply("<p>Try later", 502)), Fault(Reply("<p>Down for maintenance"))]
# Backoffs and the wait before reconciling take minutes. Nothing else is helped along.
HURRY = """
UPDATE inbox SET due_at = now() WHERE status = 'pending' AND reason IS NOT NULL AND due_at > now();
UPDATE outbox SET next_at = now(), attempted_at = attempted_at - interval '2 hours'
WHERE next_at BETWEEN now() AND now() + interval '1 hour'
    AND attempts > 0 AND finished_at IS NULL AND attempted_at < now() - interval '5 seconds'
"""
OPEN_WORK = """
SELECT kind AS what, reason, count(*) FROM inbox WHERE status = 'pending' AND due_at <= now()
    OR status = 'pending' AND reason IS NOT NULL GROUP BY 1, 2
UNION ALL SELECT channel, reason, count(*) FROM outbox WHERE finished_at IS NULL
    AND status <> 'held' AND next_at < now() + interval '1 hour' GROUP BY 1, 2
"""


@pytest.fixture(autouse=True)
def disk(tmp_path, size):
    """The whole home on a small disk of its own, where this user may mount one."""
    home = tmp_path / "my home"
    home.mkdir()
    with suppress(FileNotFoundError):
        options = ("-t", "tmpfs", "-o", f"size={768 + size // 8}m,mode=700")
        subprocess.run(["mount", *options, "viska-chaos", home], capture_output=True)
    yield home
    if home.is_mount():
        subprocess.run(["cp", "-r", home / "logs", tmp_path])
        subprocess.run(["umount", "--lazy", home], check=True)


@pytest.fixture(autouse=True)
def afternoon(tmp_path, monkeypatch):
    """Leads are written to by day only, so the stack gets a Chicago where it is just past two."""
    west = (datetime.now(UTC).hour - 2) % 24 - 12
    zone = tmp_path / "zones/America/Chicago"
    zone.parent.mkdir(parents=True)
    zone.write_bytes((files("tzdata.zoneinfo") / f"Etc/GMT{west:+}").read_bytes())
    monkeypatch.setenv("PYTHONTZPATH", str(tmp_path / "zones"))


@pytest.fixture
def vendors():
    kinds = highlevel.HighLevelSimulator, telegram.TelegramSimulator, openrouter.OpenRouterSimulator
    with ExitStack() as stack:
        crm, chat, model = (stack.enter_context(kind()) for kind in kinds)
        sites = stack.enter_context(CountySitesSimulator())
        crm.limit = 10**6
        model.script("conversation_reply", read_reply)
        model.script("commenter_verdicts", {"commenters": []})
        yield crm, chat, model, sites


def read_reply(brief):
    words = brief["message"]["body"]
    reading = {"motivation": "medium", "confidence": 0.95, "spanish": False}
    intent = "price" if "much" in words else "question"
    return reading | {"intent": intent, "reply": f"Gladly. What shape is {words[-25:]} in?"}


@pytest.fixture
def config(vendors, tmp_path):
    (tmp_path / "backups").mkdir()
    sender = {"sender_name": "Sam at Acme Homes", "postal_address": "1 Example Way"}
    own = {"database_url": None, "outreach": sender, "highlevel": {"timeout_seconds": 2}}
    return [
        *(vendor.settings() for vendor in vendors),
        own,
        {"backup": {"to": str(tmp_path / "backups")}},
    ]


@pytest.fixture
def ask(app):
    def rows(query, params=None):
        with app.db.connection() as connection:
            return db.rows(connection, query, params)

    return rows


def shut_landing(app, until, ask, full):
    """Until a file has been handled there, and could not be removed."""
    folder = app.landing.root / "leads"
    (folder / "stuck.csv").write_text("Address,Zip,Owner\n1 Stuck St,78664,Dana Reed\n")
    query = "SELECT FROM obsidian_error_handler WHERE node = 'clearing'"

    def is_reported():
        with suppress(db.DatabaseDown):
            if not full:
                app.apply_pending(["leads"])
            return ask(query)

    with read_only(folder):
        until(is_reported, 230)


def plan_strikes(stack, disk, full, shut, start):
    """Dagster's processes are slow to start, so a short run ends them only with the supervisor."""
    names, busy = sorted(stack.children()), ["gateway", "worker", "console"]
    groups = [[name] for name in [*names, *busy]] if full else [busy]
    strikes = [partial(stack.kill, *group) for group in groups]
    strikes += [stack.kill_postgres, stack.kill_supervisor]
    if full:
        strikes += [stack.kill_postgres, stack.kill_a_run]
        strikes += [partial(stack.kill_a_backup, start)] * 2
    if disk.is_mount():
        strikes += [partial(fill, disk, 10 if full else 3, stack.says_disk_is_full), shut]
    return random.Random(SEED).sample(strikes, len(strikes))


def storm(load, desk, strikes):
    """Each strike lands while its share of the load is in flight."""
    with ThreadPoolExecutor(12) as senders:
        try:
            for turn, strike in enumerate(strikes):
                sent = [
                    senders.submit(load.send, item, desk)
                    for item in load.plan[turn :: len(strikes)]
                ]
                sent[len(sent) // 3].result(240)
                strike()
                for each in sent:
                    each.result(240)
        finally:
            load.stopped = True


def hurry(app, full):
    with app.db.connection() as connection:
        connection.execute(HURRY)
    if not full:
        # The sensors rest for a minute after a killed run, so do as `viska run` would.
        app.apply_pending([name for name, kind in app.kinds.items() if not kind.live])


def has_every_vendor_failed(app, ask, desk, spoilers, full):
    """A pull that was killed in mid-failure has left no row, and is asked for again."""
    with suppress(db.DatabaseDown):
        hurry(app, full)
        if ask("SELECT FROM filing_pulls WHERE outcome <> 'ok'"):
            return all(spoiler.spoiled for spoiler in spoilers)
        if not ask("SELECT FROM inbox WHERE status = 'pending' AND kind = %s", [PULLS]):
            desk.pull_again()
    return False


def settle(app, ask, full):
    deadline = time.monotonic() + (900 if full else 420)
    while True:
        left = "Postgres is down"
        with suppress(db.DatabaseDown):
            hurry(app, full)
            spooled = [*app.event_spool.waiting(), *app.errors.spool.waiting()]
            spooled += app.home.glob("disk-was-full")
            if not (left := [*ask(OPEN_WORK), *spooled, *app.landing.root.glob("*/*.csv")]):
                return
        assert time.monotonic() < deadline, left
        time.sleep(1)


def check_nothing_is_lost(load, ask):
    assert {status for _, status in load.statuses} <= {200, 202, 429, 503}, {
        each for each in load.statuses if each[1] > 202
    }
    counted = ask("SELECT category FROM observability.intake_events WHERE workflow = 'chaos'")
    times = Counter(row["category"] for row in counted)
    assert set(load.counters) <= set(times) and set(times.values()) == {1}

    inbox = {row["id"]: row for row in ask("SELECT id, status, reason FROM inbox")}
    unposted = ("counter", "drop", *AT_THE_DESK)
    posted = {number: sort for number, sort in load.plan if sort not in unposted}
    assert load.inbox_ids.keys() == posted.keys()
    # An id that a crash had taken back would be given to a second arrival.
    assert max(Counter(each for ids in load.inbox_ids.values() for each in ids).values()) == 1
    for number, sort in posted.items():
        for row in (inbox[each] for each in load.inbox_ids[number]):
            assert row["status"] in (["parked"] if sort == "rubbish" else ["done", "duplicate"]), (
                row
            )

    leads = ask("SELECT upper(address) AS address FROM leads WHERE address ILIKE '%sample%'")
    assert sorted(row["address"] for row in leads) == sorted(load.addresses())
    tables = {
        "posts": ["capture"],
        "okf_parcels": ["pdf", "post"],
        "trading.positions": ["flex"],
        "messages WHERE body ~ '^(Tell me|How much)'": ["email", "text"],
    }
    for table, sorts in tables.items():
        assert ask(f"SELECT count(*) FROM {table}") == [{"count": len(load.numbers(*sorts))}], table


def check_nothing_is_sent_twice(crm, chat, ask):
    # Each seller wrote once.
    answers = Counter(message["contactId"] for message in crm.sent())
    assert set(answers.values()) == {1}
    (logged,) = ask("SELECT count(*) FROM message_log WHERE status = 'sent'")
    assert logged["count"] == answers.total()
    # The stack still runs, so an alert may go out between these three looks.
    alerts = "SELECT payload ->> 'text' AS text, status FROM outbox WHERE channel = 'telegram'"
    surely = Counter(row["text"] for row in ask(alerts) if row["status"] == "sent")
    # The watchdog writes without the outbox.
    received = Counter(text for text in chat.texts if not text.startswith("Viska:"))
    left = ("sent", "sending", "unknown")
    perhaps = Counter(row["text"] for row in ask(alerts) if row["status"] in left)
    assert surely and not surely - received and not received - perhaps


def check_every_fault_is_reported(stack, spoilers, disk, ask):
    incidents = ask("SELECT * FROM obsidian_error_handler")
    restarts = Counter()
    for row in incidents:
        restarts[row["node"]] += row["occurrences"] * (row["workflow"] == "supervisor")
    assert not stack.killed - restarts
    assert restarts["disk"] or not disk.is_mount()
    said = "\n".join(f"{row['node']} {row['message']}" for row in incidents)
    assert "clock went back by" in said and "worker writes to the output" in said
    failed = ask("SELECT DISTINCT source FROM filing_pulls WHERE outcome <> 'ok'")
    assert failed and all(f"{row['source']} " in said or "all sources" in said for row in failed)

    parked = ask("SELECT id FROM inbox WHERE status = 'parked'")
    items = ask("SELECT queue, item_id FROM incident_items")
    told = {(row["queue"], row["item_id"]) for row in items}
    assert {("inbox", row["id"]) for row in parked} <= told
    reported = {item for queue, item in told if queue == "outbox"}
    messages = ask(
        "SELECT id, status, attempts, payload::text, payload ->> 'text' AS text FROM outbox"
    )
    for row in messages:
        if row["attempts"] > 1 or row["status"] in ("unknown", "failed", "expired"):
            assert row["id"] in reported, row
    crm, chat, model, _ = spoilers
    assert crm.spoiled and chat.spoiled and model.spoiled
    for text in (call.json()["text"] for call in chat.spoiled):
        ids = {row["id"] for row in messages if row["text"] == text}
        assert ids & reported or text.startswith("Viska:")
    for words in (call.json()["message"].partition("\n")[0] for call in crm.spoiled):
        assert {row["id"] for row in messages if words in row["payload"]} & reported, words


def check_no_run_is_left_hanging(app, until):
    with open_instance(app) as instance:
        earlier = [run.run_id for run in instance.get_runs()]

        def accounted_for(run):
            return run.is_success or "viska/reported" in run.tags

        until(lambda: all(accounted_for(instance.get_run_by_id(each)) for each in earlier), 240)


def check_a_backup_is_whole(app, viska, ask, tmp_path):
    """The killed ones left nothing, and the next can be restored."""
    query = "SELECT id, status, blob FROM inbox ORDER BY id"
    before, shelf = ask(query), tmp_path / "backups"
    assert (done := viska("backup")).returncode == 0, done.stderr
    drafts = (each for top in (shelf, app.home) for each in top.rglob(".viska-draft-*"))
    assert not [each for each in drafts if each.stat().st_size]
    assert all(each.with_suffix(".json").exists() for each in shelf.glob("*/*.tar"))
    done = viska("restore", shelf, VISKA_HOME=str(tmp_path / "restored"))
    assert done.returncode == 0, done.stderr
    with App(tmp_path / "restored") as restored, restored.db.connection() as connection:
        assert db.rows(connection, query)[: len(before)] == before


def connect(port, token):
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"}
    return httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
    )


@pytest.mark.timeout(2400)
@pytest.mark.parametrize(
    "size", [SHORT, pytest.param(FULL, marks=pytest.mark.slow)], ids=["short", "full"]
)
def test_nothing_is_lost_sent_twice_or_unreported(
    size, app, vendors, disk, up, until, ask, ingest, viska, start, tmp_path
):
    full, (crm, chat, model, sites) = size > SHORT, vendors
    platform = app.settings.platform
    with (
        connect(platform.gateway_port, platform.webhook_token) as client,
        connect(platform.console_port, platform.operator_token) as console,
    ):
        load = Load(app, client, crm, size, SEED)
        assert ingest("leads", "sellers.csv", load.sellers_file()).status == "landed"
        desk = Desk(app, console, sites, load)
        desk.prepare(ingest, ask)
        with app.db.transaction() as tx:
            outbox.arm(tx, "email", app.now())
        spoilers = (
            Spoiler(crm, "/conversations/messages", CRM_FAULTS, 20),
            Spoiler(chat, "/sendMessage", CHAT_FAULTS, 40),
            Spoiler(model, "/completions", MODEL_FAULTS, 40),
            Spoiler(sites, ("/Foreclosures", "/query"), SITE_FAULTS, 4),
        )
        stack = Stack(app, up, until)
        shut = partial(shut_landing, app, until, ask, full)
        started = time.monotonic()
        storm(load, desk, plan_strikes(stack, disk, full, shut, start))
    until(lambda: has_every_vendor_failed(app, ask, desk, spoilers, full))
    for spoiler in spoilers:
        spoiler.calm = True
    calmed = time.monotonic()
    desk.pull_again()
    settle(app, ask, full)
    print(f"\nStorm {calmed - started:.0f} s, recovery {time.monotonic() - calmed:.0f} s")
    print("Killed:", dict(stack.killed), "Spoiled calls:", [len(each.spoiled) for each in spoilers])
    print("Answers:", dict(Counter(status for _, status in load.statuses)))
    for query in (
        "SELECT 'inbox', status, count(*) FROM inbox GROUP BY 2",
        "SELECT channel, status, count(*) FROM outbox GROUP BY 1, 2",
        "SELECT workflow, node, occurrences, left(message, 150) FROM obsidian_error_handler",
    ):
        print(*sorted(" ".join(map(str, row.values())) for row in ask(query)), sep="\n")

    check_nothing_is_lost(load, ask)
    desk.check_nothing_is_lost_or_done_twice(ask)
    check_nothing_is_sent_twice(crm, chat, ask)
    check_every_fault_is_reported(stack, spoilers, disk, ask)
    if full:
        check_no_run_is_left_hanging(app, until)
        check_a_backup_is_whole(app, viska, ask, tmp_path)
    # The daemon's pulse is a sensor's, which ticks again after the step of the clock.
    until(lambda: len(ask("SELECT FROM pulses WHERE beat_at <= now()")) == 2)
    assert not unstated_in_home(each.name for each in app.home.glob("[!.]*"))

    app.close()
    children = stack.supervisor.children()
    stack.supervisor.terminate()
    assert stack.supervisor.wait(60) == 0
    assert not alive(children) and not app.postgres.running()
    if not disk.is_mount():
        pytest.skip("all else held, but no disk was filled: this user may not mount a tmpfs")
