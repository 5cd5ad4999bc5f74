import hashlib
import shutil

import pytest

from viska_pipeline.adapters.dropbox import hash_content
from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.dropbox import DropboxSimulator
from viska_pipeline.fund.research import gates, store, upkeep, watching
from viska_pipeline.wiring.fund.research import feature as research


@pytest.fixture
def dropbox():
    with DropboxSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(dropbox):
    return [dropbox.settings()]


@pytest.fixture
def poll(app, clock):
    def go(seconds=60):
        clock.advance(minutes=16)
        return watching.poll(app.once(research.library), app.once(research.dropbox), seconds)

    return go


@pytest.fixture
def sync(app, poll):
    def go():
        poll()
        tally = app.apply_pending(["research_file", "pdf"])
        app.deliver()
        return dict(tally.rows)

    return go


def count(dropbox, action):
    return sum(call.path.endswith(action) for call in dropbox.calls)


def present(value):
    return value("SELECT array_agg(path ORDER BY path) FROM research_files WHERE present")


def test_the_content_hash_is_made_of_4_mib_blocks():
    assert hash_content(b"").startswith("e3b0c442")
    blocks = hashlib.sha256(b"a" * 2**22).digest() + hashlib.sha256(b"a").digest()
    assert hash_content(b"a" * (2**22 + 1)) == hashlib.sha256(blocks).hexdigest()


def test_the_webhook_wakes_the_sensor_and_a_run_makes_the_parcel(
    app, dropbox, gateway, tick, run, note, tx
):
    tick("dropbox")
    dropbox.put("/Current/Kraftnät 報告.PDF", note())
    forged = dropbox.notification() | {"content": b"{}"}
    assert gateway.post("/dropbox", **forged).status_code == 401
    assert gateway.post("/dropbox", content=b"{}").status_code == 401
    tick("dropbox")
    assert tick("webhooks") == []
    assert gateway.post("/webhook/dropbox", **dropbox.notification()).status_code == 200
    tick("dropbox")
    assert count(dropbox, "/download") == 0
    [job] = tick("webhooks")
    report = run(job)
    assert report.ok
    assert [step.name for step in report.steps if step.outcome != "done"] == ["okf_chunks"]
    app.deliver()
    [stored] = store.read_current(tx)
    assert stored.parcel.fields["origin"] == "/Current/Kraftnät 報告.PDF"
    assert stored.parcel.fields["generated"]["at"] == "2026-03-02T06:30:00+00:00"
    assert dropbox.read("/Current/Kraftnät 報告.okf.md") == stored.text.encode()
    echo = gateway.get("/dropbox", params={"challenge": "<b>"})
    assert (echo.text, echo.headers["X-Content-Type-Options"]) == ("<b>", "nosniff")
    assert echo.headers["Content-Type"].startswith("text/plain")


def test_copies_moves_and_a_reset_download_and_export_nothing_twice(dropbox, sync, note, value):
    dropbox.page_size = 2
    dropbox.put("/Current/a.pdf", note("One"))
    dropbox.put("/Current/Old/copy.pdf", note("One"))
    dropbox.put("/Current/Older/b.pdf", note("Two"))
    dropbox.put("/Current/cloud.pdf", b"", is_downloadable=False)
    dropbox.put("/Current/model.xlsx", b"cells")
    dropbox.put("/Elsewhere/c.pdf", note("Three"))
    assert sync() == {"downloaded": 2, "parcels": 2}
    dropbox.move("/Current/a.pdf", "/Current/moved.pdf")
    dropbox.delete("/Current/Old")
    assert sync() == {}
    assert present(value) == ["/Current/Older/b.pdf", "/Current/moved.pdf"]
    dropbox.delete("/Current/Older")
    dropbox.reset_cursors()
    dropbox.expire_tokens()
    assert sync() == {}
    assert present(value) == ["/Current/moved.pdf"]
    assert [count(dropbox, action) for action in ("/download", "/upload", "/token")] == [2, 2, 2]
    assert value("SELECT count(*) FROM okf_parcels WHERE status = 'stable'") == 2


def test_a_listing_that_fails_midway_resumes_at_its_page(dropbox, poll, note, app):
    dropbox.page_size = 2
    for number in range(3):
        dropbox.put(f"/Current/{number}.pdf", note(f"Note {number}"))
    assert poll(seconds=0) == 1
    dropbox.fail(Fault(Reply("oops", 500), "/continue"))
    with pytest.raises(Transient, match="500"):
        poll()
    assert not research.sources_are_polled(app).ok
    assert (poll(), count(dropbox, "/list_folder")) == (2, 1)
    assert research.sources_are_polled(app).ok


@pytest.mark.parametrize(
    "reply",
    [Reply({"error": {"retry_after": 300}}, 429), Reply("slow", 429, {"Retry-After": "300"})],
)
def test_a_rate_limit_is_waited_out_even_when_woken(dropbox, poll, app, clock, reply):
    dropbox.fail(Fault(reply, "/list_folder"))
    with pytest.raises(Waiting):
        poll()
    library, folder = app.once(research.library), app.once(research.dropbox)
    for seconds, listings in [(299, 1), (2, 2)]:
        clock.advance(seconds=seconds)
        watching.wake(library, folder)
        watching.poll(library, folder, 60)
        assert count(dropbox, "/list_folder") == listings


def test_a_rate_limit_pauses_every_download_and_parks_none(dropbox, sync, note, value):
    for number in range(12):
        dropbox.put(f"/Current/{number}.pdf", note(f"Note {number}"))
    dropbox.fail(Fault(Reply("slow", 429, {"Retry-After": "300"}), "/download"), times=4)
    assert sync() == {}
    assert count(dropbox, "/download") <= 4
    assert value("SELECT max(attempts) FROM inbox") == 0
    assert "limiting" in value("SELECT message FROM obsidian_error_handler")
    dropbox.faults.clear()
    assert sync() == {"downloaded": 12, "parcels": 12}


def test_the_worker_notices_a_source_that_has_gone_quiet(poll, app, clock, value):
    [chore] = research.FEATURE.chores(app)
    poll()
    chore.do()
    assert value("SELECT count(*) FROM obsidian_error_handler") == 0
    clock.advance(minutes=61)
    chore.do()
    assert "not polled since" in value("SELECT message FROM obsidian_error_handler")


def test_wrong_settings_are_named(make_app, dropbox):
    for setting, fault, reason in [
        ({"folder": "Missing/"}, Refused, "no folder /Missing"),
        ({"refresh_token": "revoked-token"}, Waiting, "refresh token"),
    ]:
        app = make_app(dropbox.settings(), {"dropbox": setting})
        with pytest.raises(fault, match=reason):
            app.once(research.dropbox).list_changes(None)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Your app does not have the required scope 'files.content.read'. The owner can", 400),
        Reply({"error": {".tag": "missing_scope", "required_scope": "files.content.read"}}, 401),
    ],
)
def test_a_missing_scope_is_named_and_parks_nothing(dropbox, sync, note, value, reply):
    dropbox.put("/Current/a.pdf", note())
    dropbox.fail(Fault(reply, "/download"))
    assert sync() == {}
    assert "scope files.content.read," in value("SELECT message FROM obsidian_error_handler")
    assert sync() == {"downloaded": 1, "parcels": 1}


def test_a_folder_that_was_made_again_is_listed_afresh(dropbox, sync, note):
    sync()
    dropbox.put("/Current/a.pdf", note())
    dropbox.put("/Current/unmounted.pdf", note("Other"), path_lower=None, path_display=None)
    dropbox.fail(Fault(Reply({"error_summary": "path/not_found/.."}, 409), "/continue"))
    assert sync() == {"downloaded": 1, "parcels": 1}


def test_a_corrupt_download_is_never_stored(dropbox, sync, note, app):
    dropbox.put("/Current/a.pdf", note())
    dropbox.fail(Fault(Reply(note("Corrupt")), "/download"))
    assert (sync(), list(app.home.glob("files/*/*"))) == ({}, [])
    assert sync() == {"downloaded": 1, "parcels": 1}


def test_a_file_that_goes_and_comes_back_is_not_lost(dropbox, poll, sync, note):
    dropbox.put("/Current/a.pdf", note())
    poll()
    dropbox.delete("/Current/a.pdf", for_good=True)
    assert sync() == {"gone": 1}
    dropbox.put("/Current/back.pdf", note())
    assert sync() == {"downloaded": 1, "parcels": 1}


def test_an_export_never_overwrites_and_survives_a_lost_answer(dropbox, sync, note, rows):
    dropbox.put("/Current/a.pdf", note("One"))
    dropbox.put("/Current/a.okf.md", b"the owner's own")
    sync()
    dropbox.put("/Current/b.pdf", note("Two"))
    dropbox.fail(Fault(None, "/upload", acts=True))
    sync()
    sync()
    assert dropbox.read("/Current/a.okf.md") == b"the owner's own"
    assert rows("SELECT status, result->'written' AS written FROM outbox ORDER BY id") == [
        {"status": "sent", "written": False},
        {"status": "sent", "written": True},
    ]


def test_vanished_bytes_are_recovered_or_reported(
    dropbox, sync, note, app, post, ingest, materialize
):
    dropbox.put("/Current/a.pdf", note(chart=[3, 9, 5]))
    sync()
    dropbox.move("/Current/a.pdf", "/Current/moved.pdf")
    sync()
    library, stored = app.once(research.library), set(app.home.glob("files/*/*"))
    ingest("email", "a.eml", post())
    for folder in ("files", "parcels"):
        shutil.rmtree(app.home / folder)
    assert len(list(upkeep.find_losses(library))) == 4
    checks = materialize("okf_parcels").get_asset_check_evaluations()
    assert [check.check_name for check in checks if not check.passed] == ["files_are_present"]
    assert set(app.home.glob("files/*/*")) == stored
    (loss,) = upkeep.find_losses(library)
    assert (loss.what, loss.original) == ("original", hashlib.sha256(post()).hexdigest())
    ingest("email", "a.eml", post())
    assert gates.files_are_present(upkeep.find_losses(library)).ok


def test_bytes_that_vanish_before_conversion_are_fetched_again(dropbox, poll, note, app):
    dropbox.put("/Current/a.pdf", note())
    poll()
    app.apply_pending(["research_file"])
    shutil.rmtree(app.home / "files")
    assert app.apply_pending(["pdf"]).arrivals == {"parked": 1}
    upkeep.recover(app.once(research.library), research.folders(app), None)
    assert app.apply_pending(["pdf"]).rows == {"parcels": 1}


def test_a_team_folder_is_read_and_written_and_its_root_may_change(app, dropbox):
    dropbox.team_root = "7"
    dropbox.put("/Current/a.pdf", b"%PDF-")
    folder = app.once(research.dropbox)
    (file,) = folder.list_changes(None).entries
    assert folder.add("/Current/a.okf.md", b"text") and dropbox.read("/Current/a.okf.md") == b"text"
    dropbox.team_root = "8"
    with pytest.raises(Transient, match="team space has changed"):
        folder.fetch(file)
    assert folder.fetch(file) == b"%PDF-"
