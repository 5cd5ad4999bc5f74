"""The connectors, against loopback copies of the counties' sites."""

import json
import socket
from datetime import date, timedelta

import dagster as dg
import pytest

from viska_pipeline.adapters.county_sites import site
from viska_pipeline.adapters.county_sites.files import find_month_end, rank
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.county_sites import CHALLENGE, CountySitesSimulator
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Registry
from viska_pipeline.wiring.realestate.filings.feature import pull_source, registry, survey_sources
from viska_pipeline.wiring.realestate.filings.sources import (
    count_leads,
    request_pull,
    switch_source,
    try_source,
)

TODAY, SALE = date(2026, 9, 10), date(2026, 10, 6)
HAYS, BELL, CODE = "hays-trustee-sale", "bell-trustee-sale", "travis-code-case"
BEXAR, PROBATE = "bexar-trustee-sale", "williamson-probate"


@pytest.fixture
def sites():
    with CountySitesSimulator() as sites:
        sites.publish(TODAY)
        yield sites


@pytest.fixture
def entries():
    return {}


@pytest.fixture
def config(sites, entries):
    settings = sites.settings()
    for name, entry in entries.items():
        given = {k: v.replace("SITES", sites.url) if k == "url" else v for k, v in entry.items()}
        settings["filings"]["connectors"].setdefault(name, {"pause_seconds": 0}).update(given)
    return [settings]


@pytest.fixture
def pull(app):
    def go(name):
        switch_source(app, name, on=True)
        return pull_source(app, name)

    return go


@pytest.fixture
def standing(app):
    return lambda name: next(s for s in survey_sources(app) if s.source.name == name)


def test_from_ticks_to_leads_and_a_second_day(
    app, sites, clock, definitions, instance, rows, filings, monkeypatch
):
    repository = definitions.get_repository_def()
    sources = app.once(registry).sources.values()
    names = [s.name for s in sources if s.connector and (not s.is_roll or s.county == "Williamson")]

    def play_day():
        with dg.build_schedule_context(instance, repository_def=repository) as context:
            for name in names:
                schedule = repository.get_schedule_def(f"pull_{name.replace('-', '_')}")
                for request in schedule.evaluate_tick(context).run_requests:
                    pull_source(app, request.tags["viska/source"])
        for kind in ("roll", "filings"):
            app.apply_pending([kind])
        return {s.source.name: s for s in survey_sources(app) if s.source.name in names}

    with monkeypatch.context() as patch:
        patch.setattr(socket, "create_connection", lambda *_, **__: pytest.fail("it connected"))
        assert {s.state for s in play_day().values()} == {"off"} and not sites.calls
    for name in names:
        switch_source(app, name, on=True)
    first = play_day()
    assert {name: s.reason or s.state for name, s in first.items() if s.state != "ok"} == {}
    assert count_leads(app) == {name: 1 for name in names if "appraisal" not in name}
    dated = rows("select county, address from leads where auction_date = '2026-10-06'")
    assert len(dated) == 7 and {lead["address"] for lead in dated} == {"101 Sorrel Ridge Dr"}
    assert [f["amount_cents"] for f in filings() if f["read_by"] == "tax roll"] == [221_040] * 7
    (sale,) = (f for f in filings() if (f["county"], f["auction_date"]) == ("Williamson", SALE))
    assert sale["owner_name"] == "Otis Brandt"
    (estate,) = (f for f in filings() if f["doc_type"] == "probate")
    assert estate["address"].upper().startswith("131 SORREL")

    clock.advance(days=1)
    sites.sent.clear()
    sites.publish(TODAY + timedelta(days=1))
    sites.move(HAYS)
    sites.block(BELL)
    second = play_day()
    assert {path.split("/")[1] for path in sites.sent} == {
        f"{county}-trustee-sale" for county in ("williamson", "bastrop", "burnet", "caldwell")
    }
    assert len(sites.sent) == 5
    assert {name: s.state for name, s in second.items() if s.state != "ok"} == {
        HAYS: "failed",
        BELL: "blocked",
    }
    assert "is gone (404)" in second[HAYS].reason
    assert second[HAYS].gaps == [(date(2026, 9, 11),) * 2]
    assert (second[PROBATE].covered, second[PROBATE].gaps) == (
        (date(2026, 9, 3), date(2026, 9, 11)),
        [],
    )
    leads = count_leads(app)
    assert [leads[name] for name in (HAYS, "burnet-trustee-sale", BEXAR, CODE)] == [1, 2, 2, 2]
    assert {call.headers["User-Agent"].split("/")[0] for call in sites.calls} == {"Viska"}


def test_a_file_is_new_by_its_content(sites, pull, notice):
    assert pull(BELL).files == 1
    (path,) = (path for path in sites.files if BELL in path)
    sites.post(BELL, "Oct 9.pdf", sites.files[path])
    assert pull(BELL)[:2] == ("ok", 0)
    sites.files[path] = notice()
    assert pull(BELL).files == 1


def test_last_years_files_are_left_and_a_broken_link_loses_no_other(sites, pull, notice):
    name = "caldwell-trustee-sale"
    sites.links[sites.path(name)] = {f"/{name}/upload/page/0132/lost.pdf": None}
    sites.post(name, "upload/page/0132/10-07-2025 old.pdf", b"%PDF old")
    sites.post(name, "upload/page/0132/10-06-2026 new.pdf", notice())
    outcome, files, reason = pull(name)[:3]
    assert (outcome, files, len(sites.sent)) == ("failed", 1, 1) and "lost.pdf is gone" in reason


@pytest.mark.parametrize(
    ("name", "path", "reply", "outcome", "told"),
    [
        (HAYS, "Foreclosures", Reply("<html><p>Our new look!"), "failed", "has changed: no link"),
        (HAYS, "Foreclosures", Reply(CHALLENGE), "blocked", "bot challenge"),
        (HAYS, "Foreclosures", Reply(CHALLENGE, 503), "blocked", "bot challenge"),
        (HAYS, "Foreclosures", Reply("<input type=password>"), "blocked", "login page"),
        (HAYS, "Foreclosures", None, "failed", "did not answer"),
        (HAYS, "Batch", Reply("<!DOCTYPE html><p>Sorry"), "failed", "a web page, not a file"),
        (HAYS, "Batch", Reply("", 429), "blocked", "refused Viska (429)"),
        (HAYS, "Batch", Reply("", 302, {"Location": "/private/a"}), "blocked", "robots.txt bars"),
        (HAYS, "Batch", Reply(b"%PDF", 200, {"Content-Length": "9"}), "failed", "did not answer"),
        (HAYS, "Batch", Reply(b"%PDF", 200, {"Content-Length": "9" * 10}), "failed", "300 MB"),
        (HAYS, "robots", Reply("User-agent: viska\nDisallow: /*Batch"), "blocked", "robots.txt"),
        (HAYS, "robots", Reply("", 500), "failed", "robots.txt answered 500"),
        (BEXAR, "query", Reply({"error": {"message": "Token Required"}}), "failed", "Token Req"),
        (BEXAR, "query", Reply({"features": [{"attributes": {"A": 1}}]}), "failed", "lack ADDRESS"),
        ("travis-tax-delinquent", ".csv", Reply("New,Names\n1,2"), "failed", "Headers seen"),
        (BEXAR, "query", Reply({}), "failed", "no list of features"),
        (CODE, ".json", Reply({"error": True, "message": "No such column"}), "failed", "No such"),
        (CODE, ".json", Reply([{"id": 1}]), "failed", "its rows lack"),
        (PROBATE, "default", Reply("<p>Moved to a new portal"), "failed", "its menu has no"),
        (PROBATE, "Search", Reply("<form></form>"), "failed", "lacks DateFiledOnAfter"),
    ],
)
def test_a_trial_names_the_step_that_failed(app, sites, name, path, reply, outcome, told):
    sites.fail(Fault(reply, path))
    trial = try_source(app, name)
    assert trial.outcome == outcome and told in trial.reason
    assert path in sites.calls[-1].path or "Disallow" in reply.body


@pytest.mark.parametrize("how", ["link", "redirect"])
def test_no_other_host_is_asked(sites, pull, how):
    with CountySitesSimulator() as other:
        away = f"{other.url}/DocumentCenter/View/1/Batch-1"
        if how == "link":
            sites.links[sites.path(HAYS)][away] = None
        else:
            sites.fail(Fault(Reply("", 302, {"Location": away}), "Batch"))
        assert "not among its hosts" in pull(HAYS).reason and not other.calls


def test_the_crawl_delay_is_kept(sites, pull, monkeypatch):
    sites.robots, waits = "User-agent: *\nCrawl-delay: 30\n", []
    clock = type("Time", (), {"monotonic": lambda: 0, "sleep": waits.append})
    monkeypatch.setattr(site, "time", clock)
    assert pull(HAYS).outcome == "ok" and waits == [30, 30]


@pytest.mark.parametrize(
    "entries", [{BEXAR: {"page_size": 2, "max_pages": 2}, CODE: {"page_size": 2}}]
)
def test_services_are_paged_up_to_a_limit(app, sites, pull, clock, standing):
    for _ in range(4):
        sites.publish(TODAY)
    assert "more than 2 pages" in pull(BEXAR).reason and pull(CODE).outcome == "ok"
    app.apply_pending(["filings"])
    assert (standing(BEXAR).filings, standing(CODE).filings) == (4, 5)


def test_a_closed_code_case_ends_its_signal(app, sites, pull, clock, rows):
    pull(CODE)
    app.apply_pending(["filings"])
    assert rows("select lists from leads") == [{"lists": ["code case"]}]
    clock.advance(days=30)
    sites.rows[CODE][0] |= {"status": "Closed", "closed_date": "2026-10-09T00:00:00.000"}
    pull(CODE)
    app.apply_pending(["filings"])
    assert not rows("select * from filing_signals")


def test_a_capped_range_is_split_and_a_capped_day_is_named(app, sites, pull, standing):
    sites.cap = 3
    for back in (2, 5, 6):
        sites.publish(TODAY - timedelta(days=back))
    sites.cases.append(("26-0099-CP4", "Guardianship of Pat Sample", TODAY, "Guardianship"))
    pull(PROBATE)
    app.apply_pending(["filings"])
    assert count_leads(app) == {PROBATE: 4}
    assert (standing(PROBATE).state, standing(PROBATE).gaps) == ("ok", [])
    sites.publish(TODAY - timedelta(days=2))
    pull(PROBATE)
    app.apply_pending(["filings"])
    assert standing(PROBATE).state == "capped"


def test_empty_unread_and_off_are_told_apart(app, sites, pull, standing):
    tax = "travis-tax-delinquent"
    sites.empty(BEXAR)
    sites.files[sites.path(tax)] = b"Renamed,Columns\n1,2\n"
    pull(tax)
    switch_source(app, BEXAR, on=True)
    request_pull(app, BEXAR)
    assert standing(tax).state == "waiting"
    for kind in ("pull", "filings"):
        app.apply_pending([kind])
    assert (standing(BEXAR).state, standing(tax).state) == ("empty", "unread")
    switch_source(app, BEXAR, on=False)
    assert standing(BEXAR).state == "off" and pull_source(app, BEXAR) is None


LIST = {"county": "Comal", "type": "lis_pendens", "kind": "list", "url": "SITES/comal/api"}
FIELDS = {"instrument_number": "{uid}", "address": "{street}, New Braunfels, TX 78130"}


@pytest.mark.parametrize("entries", [{"comal-lis-pendens": LIST | {"fields": FIELDS}}])
def test_a_new_county_is_only_an_entry(app, sites, pull):
    for uid, more in ((1, "?page=2"), (2, None)):
        rows = [{"uid": uid, "street": f"{uid} Elm St"}]
        sites.fail(Fault(Reply({"count": 2, "next": more, "results": rows}), "comal"))
    pull("comal-lis-pendens")
    app.apply_pending(["filings"])
    assert count_leads(app) == {"comal-lis-pendens": 2}


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"hays-trustee-sal": {"newest": 1}}, "no built-in connector"),
        ({"comal": LIST | {"url": "https://example.test/"}}, "make it comal-lis-pendens"),
        ({HAYS: {"links": "("}}, "regular expression"),
        ({HAYS: {"url": "hays.example"}}, "url"),
    ],
)
def test_a_mistake_in_an_entry_is_named(entry, told):
    with pytest.raises((Refused, ValueError), match=told):
        Registry(FilingsSettings(connectors=entry))


def test_the_commands_show_terms_and_a_trial_stores_nothing(app, sites, viska, value):
    tried = viska("sources", "try", BEXAR)
    assert tried.returncode == 0 and "2026080001" in tried.stdout
    assert "October-2026-Batch-1 is a PDF." in try_source(app, HAYS).steps
    assert try_source(app, "denton-tax-delinquent").rows[0]["amount"] == "2,210.40"
    sites.move(HAYS)
    assert viska("sources", "try", HAYS).returncode == 1
    stored = "select (select count(*) from inbox) + (select count(*) from filing_pulls)"
    assert value(stored) == 0 and not app.blobs.digests()
    unasked = viska("sources", "on", "caldwell-trustee-sale")
    assert unasked.returncode == 1 and "FORBID" in unasked.stderr
    assert sites.url in viska("sources", "on", HAYS, "--yes").stderr
    listed = {row["source"]: row for row in json.loads(viska("sources", "--json").stdout)}
    assert [name for name, row in listed.items() if row["on"]] == [HAYS]
    assert (listed[HAYS]["connector"], listed["hays-divorce"]["connector"]) == ("files", None)


def test_names_are_dated_and_ordered():
    assert find_month_end("October-2025-Batch-3") == find_month_end("10-07-2025_File_001.pdf")
    assert find_month_end("Sep 3.pdf") is find_month_end("20190418 Mayer 2019.pdf") is None
    names = ["2025 Export 9.zip", "2026 Export March 2026.zip", "Export July 2026.zip"]
    links = [f"http://example.test/{name}" for name in names]
    assert sorted(links, key=rank, reverse=True) == links[::-1]
