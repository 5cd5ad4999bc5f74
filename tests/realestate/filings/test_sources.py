"""The registry, each feed, and the checks on sources."""

from contextlib import ExitStack
from datetime import date, timedelta

import dagster as dg
import pytest

from assets.tables import key
from viska_pipeline.core.database.migrate import FOLDER as FOLDER_OF_MIGRATIONS
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.drive import FOLDER, SHEET, DriveFile, DriveSimulator
from viska_pipeline.demo.simulators.portal import CHALLENGE, HEADERS, LOGIN, PortalSimulator
from viska_pipeline.demo.simulators.scraper import ScraperSimulator
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources import health, store
from viska_pipeline.realestate.filings.sources.days import begin_search
from viska_pipeline.realestate.filings.sources.registry import Registry
from viska_pipeline.wiring.realestate.filings.feature import catch_up, pull_source, survey_sources

ROW = {"Doc Number": "1", "Grantee": "DOE JANE", "Address": "5 Elm St, Austin, TX 78704"}
LP = "williamson-lis-pendens"


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda kind: stack.enter_context(kind())


@pytest.fixture
def incidents(rows):
    return lambda: rows("select node, severity, message from obsidian_error_handler order by id")


@pytest.fixture
def verdict(app):
    return lambda problem: health.judge(survey_sources(app), problem)


def test_the_built_in_grid_is_staggered():
    sources = Registry(FilingsSettings()).sources
    assert len(sources) == 64 == len({source.cron for source in sources.values()})
    assert [name for name in sources if "code" in name] == ["travis-code-case"]
    assert not {1, 2} & {int(source.cron.split()[1]) for source in sources.values()}


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"sources": {"travis-probat": {}}}, "travis-probat"),
        ({"counties": {"Comal": {"types": ["evictoin"]}}}, "evictoin"),
        ({"counties": {"Hays": {"recipe": "tyler"}}}, "filings.recipes"),
        ({"sources": {"hays-divorce": {"feed": "scraper"}}}, "scraper_url"),
        ({"sources": {"hays-divorce": {"cron": "daily"}}}, "cron"),
    ],
)
def test_a_mistake_in_the_registry_is_named(settings, named):
    with pytest.raises((Refused, ValueError), match=named):
        Registry(FilingsSettings(**settings))


class TestFiles:
    @pytest.fixture
    def config(self):
        comal = {"Comal County": {"types": ["eviction"], "result_cap": 2}}
        return [{"filings": {"types": {"eviction": {"codes": ["FED"]}}, "counties": comal}}]

    def test_a_new_county_and_type_need_no_code(self, ingest, index, value, verdict):
        ingest("filings", "comal.csv", index("1|FED|ACME LLC|DOE JANE||5 Elm St, New Braunfels TX"))
        assert value("select lists from leads") == ["eviction"] and verdict("capped").ok
        ingest("filings", "comal.csv", index("2|Eviction||ROE RICHARD", "3|FED||POE EDGAR"))
        assert verdict("capped").reason.startswith("comal-eviction (exactly 2 rows")

    def test_a_quiet_source_is_named_and_an_unused_one_is_not(self, ingest, index, clock, verdict):
        ingest("filings", "travis.csv", index("1|LP||DOE JANE", "2|PROBATE|ROE RICHARD"))
        clock.advance(days=10)
        ingest("filings", "travis.csv", index("1|LP||DOE JANE", "3|PROBATE|POE EDGAR"))
        assert verdict("quiet").ok
        clock.advance(days=5)
        assert verdict("quiet").reason == "travis-lis-pendens (nothing new for 15 days)"

    def test_a_repeated_file_is_named_until_a_new_one_comes(self, ingest, index, clock, verdict):
        seen = []
        for number in (1, 1, 2):
            clock.advance(days=1)
            ingest("filings", "bell.csv", index(f"{number}|LP||DOE JANE"))
            seen.append(verdict("unchanged").reason[:16])
        assert seen == ["", "bell-lis-pendens", ""]

    def test_a_count_above_the_rows_shows_a_cap(self, ingest, index, verdict):
        ingest("filings", "hays.csv", b"250 records found\n" + index("1|LP||DOE JANE"))
        assert verdict("capped").reason == "hays-lis-pendens (1 of 250 results came)"


class TestScraper:
    @pytest.fixture
    def scraper(self, start):
        return start(ScraperSimulator)

    @pytest.fixture
    def config(self, scraper):
        return [scraper.settings()]

    def test_a_schedule_pulls_its_own_source_and_the_sensor_applies_it(
        self, app, scraper, definitions, instance, run, materialize, value, incidents
    ):
        scraper.answers["travis-lis-pendens"] = Reply({"rows": [ROW]})
        scraper.answers["hays-probate"] = Reply({"status": "blocked", "reason": "a challenge"})
        repository = definitions.get_repository_def()
        for name, ok in (("hays_probate", False), ("travis_lis_pendens", True)):
            context = dg.build_schedule_context(instance, repository_def=repository)
            (request,) = (
                repository.get_schedule_def(f"pull_{name}").evaluate_tick(context).run_requests
            )
            assert run("pull_filings", partition=request.tags["viska/source"]).ok is ok
        assert [incident["node"] for incident in incidents()] == ["hays-probate"]

        with dg.build_sensor_context(
            instance, definitions=definitions, resources=definitions.resources
        ) as context:
            (request,) = repository.get_sensor_def("landing").evaluate_tick(context).run_requests
        assert request.job_name == "apply_filings"
        result = materialize("filing_rows", "filing_deliveries", "lis_pendens")
        assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 7
        assert value("select address from prep") == "5 Elm St"
        graph = definitions.resolve_asset_graph()
        upstream = dg.AssetSelection.assets("master").upstream().resolve(graph)
        assert upstream >= set(map(key, ("lis_pendens", "appraisal_roll", "filing_pulls")))

    @pytest.mark.parametrize(
        ("reply", "outcome", "files"),
        [
            (Reply({"ok": True}, 202), "ok", 0),
            (Reply({"status": "started"}), "ok", 0),
            (Reply({"status": "started", "rows": []}), "ok", 0),
            (Reply({"rows": []}), "ok", 1),
            (Reply(b"Doc Number,Grantee\n1,DOE JANE\n"), "ok", 1),
            (Reply({"ok": False, "reason": "selector changed"}), "failed", 0),
            (Reply({}), "failed", 0),
            (Reply("<p>Just a moment", headers={"Content-Type": "text/html"}), "blocked", 0),
            (Reply("", 500), "failed", 0),
        ],
    )
    def test_each_answer_has_its_own_outcome(self, app, scraper, reply, outcome, files):
        scraper.answers[LP] = reply
        assert pull_source(app, LP)[:2] == (outcome, files)
        assert app.apply_pending(["filings"]).arrivals == ({"done": 1} if files else {})

    def test_a_search_covers_the_days_that_were_missed(self, app, scraper, clock, gateway):
        pull_source(app, LP)
        clock.advance(days=20)
        pull_source(app, LP)
        gateway.post(
            "/write-processing", json={"source": LP, "status": "blocked", "reason": "login"}
        )
        app.apply_pending(["filings"])
        assert {s.problems.get("down") for s in survey_sources(app)} == {None, "blocked: login"}
        clock.advance(days=1)
        pull_source(app, LP)
        assert [call.json()["from"] for call in scraper.calls] == ["2026-09-03"] * 3
        assert scraper.calls[-1].json()["to"] == "2026-10-01"

    @pytest.mark.parametrize(
        ("posted", "begins", "gaps"),
        [
            ([], "09-03", [("09-03", "10-01")]),
            ([{"rows": []}], "09-23", [("10-01", "10-01")]),
            ([{"rows": [{"Colour": "red"}]}], "09-03", [("09-03", "10-01")]),
            ([{"rows": [ROW]}, {"status": "failed"}], "09-03", [("09-03", "10-01")]),
            (
                [{"rows": [], "from": "2026-09-03", "to": "2026-09-15"}],
                "09-08",
                [("09-16", "10-01")],
            ),
            (
                [{"rows": [], "from": "2026-09-20", "to": "2026-09-30"}],
                "09-03",
                [("09-03", "09-19"), ("10-01", "10-01")],
            ),
        ],
    )
    def test_the_window_moves_only_over_days_that_were_delivered(
        self, app, scraper, clock, gateway, posted, begins, gaps
    ):
        pull_source(app, LP)
        clock.advance(days=20)
        pull_source(app, LP)
        for report in posted:
            gateway.post("/write", json={"source": LP} | report)
            app.apply_pending(["filings"])
        clock.advance(days=1)
        pull_source(app, LP)
        assert scraper.calls[-1].json()["from"] == f"2026-{begins}"
        (standing,) = (s for s in survey_sources(app) if s.source.name == LP)
        assert [tuple(f"{day:%m-%d}" for day in gap) for gap in standing.gaps] == gaps

    def test_a_file_that_is_the_answer_again_moves_the_window_too(self, app, scraper, clock):
        scraper.answers[LP] = Reply(b"Doc Number,Grantee\n1,DOE JANE\n")
        for _ in range(3):
            pull_source(app, LP)
            app.apply_pending(["filings"])
            clock.advance(days=5)
        assert scraper.calls[-1].json()["from"] == "2026-09-08"

    def test_only_the_last_source_to_fail_is_critical(self, app, scraper, incidents):
        scraper.fail(Fault(Reply("", 500)), 47)
        *others, last = (s.source.name for s in survey_sources(app) if s.source.feed != "files")
        for name in others:
            pull_source(app, name)
        assert {incident["severity"] for incident in incidents()} == {"error"}
        pull_source(app, last)
        assert incidents()[-1]["severity"] == "critical"


def test_a_server_that_is_gone_is_one_critical_error(make_app):
    app = make_app({"filings": {"scraper_url": f"http://127.0.0.1:{free_port()}"}})
    for name in (LP, "travis-probate", "bell-divorce"):
        assert pull_source(app, name).outcome == "unreachable"
    with app.db.connection() as connection:
        found = connection.execute("select severity, occurrences from obsidian_error_handler")
        assert found.fetchall() == [("critical", 3)]


class TestDrive:
    @pytest.fixture
    def drive(self, start, notice, index):
        drive = start(DriveSimulator)
        drive.files |= {
            "done": DriveFile("scan.pdf", notice()),
            "waiting": DriveFile("scan.pdf", notice("Nobody Known", 40, "2026000002")),
            "broken": DriveFile("scan.pdf", b"%PDF-"),
            "old": DriveFile("old.pdf", b"", trashed=True),
            "sub": DriveFile("Hays", kind=FOLDER),
            "sheet": DriveFile("Index", index("9|LP||DOE JANE||5 Elm St, Buda TX"), "sub", SHEET),
        }
        return drive

    @pytest.fixture
    def config(self, drive, request):
        return [drive.settings(), {"filings": {"drive_trash": getattr(request, "param", True)}}]

    @pytest.fixture
    def fetched(self, app, load_roll):
        load_roll()
        assert pull_source(app, "drive")[:2] == ("ok", 4)
        app.apply_pending(["filings"])
        catch_up(app)

    @pytest.mark.parametrize(
        ("config", "gone"), [(True, {"done"}), (False, set())], indirect=["config"]
    )
    def test_only_a_complete_scan_is_trashed_and_only_on_request(
        self, app, drive, fetched, gone, counted, filings
    ):
        app.deliver()
        assert {name for name, file in drive.files.items() if file.trashed} == {"old", *gone}
        assert counted().get("drive_files_deleted", 0) == len(gone)
        assert "Hays" in [filing["county"] for filing in filings()]
        assert pull_source(app, "drive")[:2] == ("ok", 0)

    @pytest.mark.parametrize("mishap", ["replaced", "copy lost", "not ours"])
    def test_a_scan_stays_when_trashing_could_lose_it(self, app, drive, fetched, mishap, value):
        if mishap == "copy lost":
            app.blobs.path(app.blobs.put(drive.files["done"].content)).unlink()
        drive.files["done"].content += b"\n" * (mishap == "replaced")
        drive.files["done"].owned = mishap != "not ours"
        app.deliver()
        assert not drive.files["done"].trashed
        assert value("select status from outbox where channel = 'drive_trash'") in (
            "failed",
            "cancelled",
        )

    @pytest.mark.parametrize(
        ("kind", "told"),
        [("document", "Google document"), ("shortcut", "Google shortcut"), ("folder", "3 deep")],
    )
    def test_what_cannot_be_read_is_named_after_the_rest_lands(self, app, drive, kind, told):
        drive.files |= {
            "two": DriveFile("2026", kind=FOLDER),
            "three": DriveFile("March", parent="two", kind=FOLDER),
            "odd": DriveFile("Notice", parent="three", kind=f"application/vnd.google-apps.{kind}"),
            "scan": DriveFile("notice.txt", b"A notice", parent="three"),
        }
        outcome, files, reason = pull_source(app, "drive")[:3]
        assert (outcome, files) == ("failed", 5) and "file odd" in reason and told in reason

    def test_a_folder_that_is_not_shared_is_a_failure(self, app, drive):
        del drive.files["inbox"]
        assert pull_source(app, "drive").outcome == "failed"


class TestRecipe:
    @pytest.fixture
    def portal(self, start, notice):
        portal = start(PortalSimulator)
        portal.rows = [
            (str(n), "9/8/2026", "LIS PENDENS", "A BANK", name, "")
            for n, name in enumerate(("VANCE HOLLIS", "OKAFOR CHIDI", "PRUITT DALE"), 1)
        ]
        portal.rows.append(("77", "9/8/2026", "NTS", "DELGADO MARISOL", "A BANK", ""))
        portal.documents["77"] = notice()
        return portal

    @pytest.fixture
    def seconds(self):
        return 30

    @pytest.fixture
    def config(self, portal, seconds):
        return [portal.settings(), {"browser": {"timeout_seconds": seconds}}]

    def test_a_recipe_searches_pages_and_downloads_once(
        self, app, portal, load_roll, filings, verdict
    ):
        load_roll()
        assert pull_source(app, LP)[:2] == ("ok", 2)
        search = next(call.query for call in portal.calls if call.path == "/results")
        assert search == {"from": "09/03/2026", "to": "09/10/2026", "type": "LP"}
        app.apply_pending(["filings"])
        assert len(filings()) == 4 and verdict("capped").ok
        assert sum(bool(filing["auction_date"]) for filing in filings()) == 1
        portal.banner = "Only the first 4 results are shown"
        assert pull_source(app, LP)[:2] == ("ok", 1)
        app.apply_pending(["filings"])
        assert len(filings()) == 4 and LP in verdict("capped").reason

    @pytest.mark.parametrize(
        ("place", "wall", "kept"), [("search", LOGIN, 0), ("page 2", CHALLENGE, 2)]
    )
    def test_a_wall_is_blocked_and_what_came_before_it_is_kept(
        self, app, portal, place, wall, kept, filings, incidents
    ):
        portal.walls[place] = wall
        assert pull_source(app, LP).outcome == "blocked"
        app.apply_pending(["filings"])
        assert len(filings()) == kept
        assert f"viska login {LP}" in incidents()[0]["message"]

    def test_short_long_and_spanning_rows_are_read_under_their_headers(self, app, portal, filings):
        portal.walls["page 1"] = f"""<table><tr><th>{"<th>".join(HEADERS)}
            <tr><td colspan=6>September
            <tr><td>1<td rowspan=2>9/8/2026<td>LIS PENDENS<td>A BANK<td>VANCE HOLLIS
            <tr><td>2<td>LIS PENDENS<td>A BANK<td>OKAFOR CHIDI<td><td>View
            <tr><td>3<td>9/9/2026<td colspan=2>LIS PENDENS<td>PRUITT DALE<td></table>"""
        pull_source(app, LP)
        app.apply_pending(["filings"])
        assert [(str(row["filed_date"]), row["owner_name"]) for row in filings()] == [
            ("2026-09-08", "VANCE HOLLIS"),
            ("2026-09-08", "OKAFOR CHIDI"),
            ("2026-09-09", "PRUITT DALE"),
        ]

    def test_the_portals_own_word_means_no_results(self, app, portal):
        portal.rows = []
        assert pull_source(app, LP).outcome == "ok"

    @pytest.mark.parametrize("seconds", [3])
    def test_a_missing_table_does_not(self, app, portal):
        portal.rows, portal.walls["page 1"] = [], "<p>We have a new look!"
        assert pull_source(app, LP).outcome == "failed"

    def test_login_names_what_it_lacks(self, app, viska):
        assert "has no recipe" in viska("login", "hays-probate").stderr


def test_an_upgrade_searches_again_the_days_that_were_only_acknowledged(tx):
    with tx.transaction(force_rollback=True):
        tx.execute("""drop table source_switches;
            alter table filing_downloads drop digest, drop etag, drop modified;
            alter table filing_pulls drop first_day, drop last_day;
            alter table filing_deliveries drop first_day, drop last_day, drop is_search;
            insert into filing_pulls (source, outcome, files, pulled_at)
            values ('a', 'ok', 0, '2026-08-10 12:00Z'), ('a', 'ok', 0, '2026-09-01 12:00Z');
            insert into filing_deliveries values (1, 'a', 1, 1, true, null, '2026-08-10 13:00Z')""")
        tx.execute((FOLDER_OF_MIGRATIONS / "650_connectors.sql").read_bytes())
        begins = begin_search(*store.load_searches(tx, "a"), date(2026, 9, 10), timedelta(7))
    assert begins == date(2026, 8, 3)
