"""Every page of the console, with 1,000,000 leads and ten times the usual of all else."""

import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from benchmarks import call_list, health
from benchmarks.harness import Figure, new_home, running
from viska_pipeline.bootstrap.derived import dbt, dbt_variables
from viska_pipeline.console.server import create_site
from viska_pipeline.core.database.db import rows
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.definitions.launch import run_job
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.simulators.calendar import CalendarSimulator
from viska_pipeline.fund.research import loader
from viska_pipeline.fund.research.parcel import compose, identify
from viska_pipeline.wiring.health.routines.feature import build_brief, fill_section_health
from viska_pipeline.wiring.realestate.ranking.feature import rescore

POSITIONS, NOTES_A_DAY = 600, 100
LEAD_VIEWS = (
    *("", "sort=best", "sort=auction", "stage=new", "stage=contacted", "state=error", "state=prep"),
    *("county=Williamson", "county=Caldwell&sort=best", "list=rare", "list=probate&county=Hays"),
    *("tier=T1", "signal=divorce&sort=oldest", "reached=contacts&county=Hays", "import=1"),
    *("reached=leads&from=2020-01-01&to=2020-02-01", "q=garcia", "q=maria+gar", "q=4321"),
    *("q=200-4321", "q=512-20", "q=nobody", "q=georgetown", "q=john&county=Hays&stage=new"),
)
PAGES = (
    *(f"/leads?{query}" for query in LEAD_VIEWS),
    *("/", "/sign-in", "/set-up", "/import", "/import/columns/{blob}?name=big.csv", "/arrivals/1"),
    *("/review/discovery", "/review/discovery?before=500000", "/review/errors", "/review/parked"),
    *("/review/proposals", "/review/messages", "/review/drafts", "/community"),
    *("/markets?county=Williamson, TX", "/funnel", "/funnel?county=Hays&from=2026-12-01"),
    *("/leads/4321", f"/leads/{call_list.LEADS - 12346}", "/leads/20020", "/leads/4321/book"),
    *("/deals", "/deals/7", "/deals/7?find=b12", "/deals/7/sheet", "/buyers/one?key=deed:b12"),
    *("/buyers", "/buyers?source=deed", "/buyers?search=b12", "/buyers?search=555-0123"),
    *("/leads/4321/next", "/fund", "/fund/signals", "/fund/reports/{batch_date}"),
    *("/fund/parcels/{parcel_id}?signal={signal_id}", "/fund/research"),
    *("/fund/holdings/{subject}", "/fund/mail", "/review/filings", "/review/replies", "/sources"),
    *("/filings/1", "/sources/hays-trustee-sale", "/import/mappings", "/leads/4321/edit"),
    *("/fund/research?words=margin", "/fund/research?words=downgrade&source=broker-3"),
)
# Files and pictures are not pages, and an undo's preview takes as long as the undo.
_UNTIMED = (
    *("/static/", "/export/", "/leads.", "/documents/", "/figures/"),
    *("/pages/", "/original", "/undo"),
)
_PROSE = (
    "Management expects gross margin to hold near {n}%, although input costs are still rising. "
    "Our checks with distributors suggest that inventories at {name} are back to normal. "
)


def _fill_fund(app, day):
    """One real statement and one real day of notes, which the SQL copies into the past."""
    letters = [chr(65 + n) for n in range(26)]
    symbols = [f"Z{first}{second}Q" for first in letters for second in letters][:POSITIONS]
    held = [Holding(each, f"{each}IX CORP", 900 - n, "50") for n, each in enumerate(symbols)]
    path = app.home / "book.xml"
    path.write_bytes(write_file(write_statement(*write_balances(day, held, 100_000), day=day)))
    assert ingest_file(app.db, app.inbox, "flex", path).status == "landed"
    with app.db.transaction() as tx:
        for symbol in symbols[:NOTES_A_DAY]:
            name = f"{symbol.title()}ix Corp"
            call = f"We downgrade {name} ({symbol} US) to Underweight."
            body = "\n\n".join([call, *(_PROSE.format(n=n, name=name) for n in range(12))])
            parcel = compose(
                parcel_id=identify(body.encode()),
                title=f"{name}: morning note",
                description="An invented note.",
                resource=f"urn:{symbol}",
                source=f"broker-{ord(symbol[2]) % 12}",
                source_kind="broker",
                origin="/Current/note.pdf",
                received_at=datetime(day.year, day.month, day.day, 7, tzinfo=UTC),
                contract="benchmark-1",
                body=body,
            )
            loader.load(tx, parcel, batch_date=day)
    assert run_job(app, "signals", (day, day)).ok


def prepare(app):
    _fill_fund(app, app.now().date() - timedelta(days=1))
    call_list.seed(app)
    with app.db.connection() as connection:
        connection.execute(Path(__file__).with_suffix(".sql").read_text())
        health.seed(connection, 100_000)
    built = app.once(dbt).run(["run", "--select", "marts.realestate"], dbt_variables(app))
    assert {each.status for each in built.values()} == {"success"}
    rescore(app)
    fill_section_health(app)
    build_brief(app)


def _list_pages(app):
    lines = (f"{n} Oak St,78664,Dana Reed,512-555-0101\n" for n in range(100_000))
    blob = app.blobs.put("".join(["Address,Zip,Owner,Phone\n", *lines]).encode())
    with app.db.connection() as connection:
        (signal,) = rows(connection, "SELECT * FROM signal_views LIMIT 1")
    pages = [path.format(blob=blob, **signal) for path in PAGES]
    for route in create_site(app).routes:
        if "GET" in route.methods and not any(part in route.path for part in _UNTIMED):
            timed = (path.partition("?")[0] for path in (*pages, "/calls"))
            assert any(map(route.path_regex.match, timed)), f"{route.path} is not timed"
    return pages


def _time(call):
    """The median of five, after a first that compiles the template."""
    spent = []
    for n in range(6):
        started = time.perf_counter()
        answer = call(n)
        assert not answer.is_error, answer.url
        spent.append(1000 * (time.perf_counter() - started))
    return statistics.median(spent[1:])


def _sum_up(work, times):
    ranked = sorted(times, key=times.get, reverse=True)
    slowest = ", ".join(f"{times[name]:.0f} ms for `{name[:60]}`" for name in ranked[:3])
    measured = f"median {statistics.median(times.values()):.0f} ms; slowest {slowest}"
    return Figure(f"{work}, {call_list.LEADS:,} leads", measured, "200 ms", times[ranked[0]] < 200)


def measure_pages(app):
    port, paths = app.settings.platform.console_port, _list_pages(app)
    with running(app, "serve", "console", port=port) as (process, client):
        idle = psutil.Process(process.pid).memory_info().rss / 2**20
        yield Figure("The console before its first page", f"{idle:.0f} MB")
        pages = {path: _time(lambda _, path=path: client.get(path)) for path in paths}
        yield _sum_up(f"{len(pages)} pages of the console", pages)
        lists = {
            str(query): _time(lambda _, query=query: client.get("/calls", params=query))
            for query in call_list.PAGES
            if "search" not in query
        }
        yield _sum_up(f"The console's call list, {len(lists)} filters", lists)
        outcome = {"outcome": "no_answer"}
        spent = _time(lambda n: client.post(f"/leads/{1002 + n}/outcome", data=outcome))
        yield Figure(
            "Record an outcome and find the next lead", f"{spent:.0f} ms", "200 ms", spent < 200
        )


def measure():
    with CalendarSimulator() as google, new_home(google.settings()) as app:
        prepare(app)
        yield from measure_pages(app)
