"""Every connector's site, each under its source's name, in the shape that is reported of it."""

import hashlib
import re
from collections.abc import Mapping
from datetime import date, timedelta
from html import escape
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from viska_pipeline.demo.county_samples import sale_index, tax_archive, workbook
from viska_pipeline.demo.filing_samples import (
    House,
    make_zip,
    next_sale_day,
    notice_of_sale,
    orion_tables,
    typeset,
    write_csv,
)
from viska_pipeline.demo.simulators.base import Call, Reply, Simulator
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Registry

PLACES = {
    "Williamson": ("ROUND ROCK", "78664"),
    "Travis": ("AUSTIN", "78704"),
    "Hays": ("KYLE", "78640"),
    "Bell": ("KILLEEN", "76541"),
    "Bastrop": ("BASTROP", "78602"),
    "Burnet": ("BURNET", "78611"),
    "Caldwell": ("LOCKHART", "78644"),
    "Bexar": ("SAN ANTONIO", "78209"),
    "Dallas": ("DALLAS", "75214"),
    "Tarrant": ("FORT WORTH", "76107"),
    "Collin": ("PLANO", "75074"),
    "Denton": ("DENTON", "76201"),
}
CHALLENGE = "<html><title>Just a moment...</title><p>Verify you are human"
_HTML = {"Content-Type": "text/html; charset=utf-8"}
_SURNAMES = ("ASHBY", "BRANDT", "CORVIN", "DUNMORE", "ELWOOD", "FARROW", "GARRICK", "HOLLOWAY")
_GIVEN = (
    "NORA",
    "OTIS",
    "PEARL",
    "QUENTIN",
    "ROSA",
    "SILAS",
    "THEA",
    "URIAH",
    "VERA",
    "WADE",
    "YARA",
)
_SEARCH_FORM = """<form method=post action="Search.aspx?ID=200">
    <input type=hidden name=__VIEWSTATE value=state><input type=hidden name=SearchType>
    <input type=radio name=SearchBy id=Party value=1 checked>
    <input type=radio name=SearchBy id=DateFiled value=6>
    <input name=DateFiledOnAfter id=DateFiledOnAfter>
    <input name=DateFiledOnBefore id=DateFiledOnBefore>
    <input type=submit name=SearchSubmit id=SearchSubmit value=Search></form>"""
_MENU = """<select id=sbxControlID2><option value="100,200">All Courts</select>
    <a href="javascript:LaunchSearch('Search.aspx?ID=100', false, true, sbxControlID2)">Criminal</a>
    <a href="javascript:LaunchSearch('Search.aspx?ID=200', false, true, sbxControlID2)"
    >Civil, Family &amp; Probate Case Records</a>"""


def invent(county: str, number: int) -> House:
    owner = f"{_SURNAMES[number % 8]} {_GIVEN[number % 11]}"
    legal = f"SORREL RIDGE, BLOCK A, LOT {number}"
    return House(700_000 + number, owner, f"{100 + number} SORREL RIDGE DR", legal, *PLACES[county])


class CountySitesSimulator(Simulator):
    """`publish` adds a day's records. `files`, `links`, `rows` and `cases` may be changed too."""

    cap = 200
    """The most cases that one court search shows."""

    def __init__(self) -> None:
        super().__init__()
        sources = Registry(FilingsSettings()).sources.values()
        self._entries = {s.name: s.connector for s in sources if s.connector}
        self.robots = "User-agent: *\nDisallow: /private/\n"
        self.files: dict[str, bytes] = {}
        self.links: dict[str, dict[str, None]] = {}
        self.rows: dict[str, list[dict[str, Any]]] = {}
        self.cases: list[tuple[str, str, date, str]] = []
        self.walls: dict[str, Reply] = {}
        """What answers for all of a source's site."""
        self.sent: list[str] = []
        """The files that were sent in full."""
        self._days = 0

    def settings(self) -> dict[str, Any]:
        """Every connector is pointed here, so none can reach its real address."""
        entries = {}
        for name, entry in self._entries.items():
            query = urlsplit(entry.url).query
            url = self.url + self.path(name) + (query and f"?{query}")
            entries[name] = {"url": url, "pause_seconds": 0}
        return {"filings": {"connectors": entries}}

    def path(self, source: str) -> str:
        return f"/{source}{urlsplit(self._entries[source].url).path}"

    def move(self, source: str) -> None:
        self.walls[source] = Reply("<html><p>Page not found", 404, _HTML)

    def block(self, source: str) -> None:
        self.walls[source] = Reply(CHALLENGE, 403, _HTML)

    def empty(self, source: str) -> None:
        """Of a JSON service, or of the court search."""
        self.rows[source] = []
        if source.endswith("probate"):
            self.cases.clear()

    def post(self, source: str, path: str, content: bytes, page: str = "") -> None:
        """Put up a file, and link to it from the source's page or from one under that."""
        path = path if path.startswith("/") else f"/{path}"
        self.files[f"/{source}{path}"] = content
        top = self.path(source)
        if page:
            self.links.setdefault(top, {})[page] = None
        self.links.setdefault(top + page, {})[f"/{source}{path}"] = None

    def publish(self, day: date) -> None:
        self._days += 1
        self._publish_sales(day)
        if self._days == 1:
            self._publish_rolls(day)
        house, case = invent("Travis", 20 + self._days), f"{day.year}-{self._days:06} CC"
        self.rows.setdefault("travis-code-case", []).append(
            {"case_id": case, "status": "Active", "opened_date": f"{day}T00:00:00.000"}
            | {"address": house.street, "zip_code": house.zip}
        )
        name = " ".join(reversed(invent("Williamson", 30 + self._days).owner.title().split()))
        number = f"{day:%y}-{self._days:04}"
        self.cases += [
            (f"{number}-CP4", f"Estate Of {name}, Deceased", day, "Independent Administration"),
            (f"{number}-CC4", "Example Bank vs. Pat Sample", day, "Debt"),
        ]

    def _publish_sales(self, day: date) -> None:
        sale, n = next_sale_day(day), self._days
        paths = {
            "Williamson": f"{sale:%B}/{sale:%m-%d-%Y}_File_{n:03}.pdf",
            "Hays": f"DocumentCenter/View/{900 + n}/{sale:%B-%Y}-Batch-{n}",
            "Bell": f"{sale:%b} {n}.pdf",
            "Bastrop": f"page/open/3641/{n}/{sale:%B} Foreclosure Sale.pdf",
            "Burnet": f"upload/page/0085/notice {n}.pdf",
            "Caldwell": f"upload/page/0132/{sale:%m-%d-%Y} notice {n}.pdf",
        }
        month = f"{sale:%B}/files.aspx"
        for at, (county, path) in enumerate(paths.items()):
            house = invent(county, n)
            name = " ".join(reversed(house.owner.title().split()))
            address = f"{house.street.title()}, {house.city.title()}, TX {house.zip}"
            legal, number = f"Lot {n}, Block A, Sorrel Ridge", f"{day.year}07{at}{n:03}"
            notice = notice_of_sale(name, legal, day, number, address).replace("Williamson", county)
            source = f"{county.lower()}-trustee-sale"
            self.post(source, path, typeset(notice), "" if at else month)
        house = invent("Williamson", n)
        row = (
            n,
            house.owner.split()[0],
            n,
            f"{day:%m/%d/%Y}",
            house.street,
            house.city,
            house.legal,
        )
        index = paths["Williamson"].replace(f"_{n:03}.", "_IDX.")
        self.post("williamson-trustee-sale", index, sale_index(sale, [row]), month)
        house = invent("Bexar", n)
        self.rows.setdefault("bexar-trustee-sale", []).append(
            {"DOC_NUMBER": f"{day.year}08{n:04}", "YEAR": sale.year, "MONTH": sale.month}
            | {"ADDRESS": house.street, "CITY": house.city, "ZIP": house.zip, "TYPE": "MORTGAGE"}
        )

    def _publish_rolls(self, day: date) -> None:
        """Each tax roll has one house that is late, and one with only this year's bill."""
        late = day.year - 2
        bills = {
            county: [
                (invent(county, 11), late, 221_040),
                (invent(county, 11), day.year, 438_012),
                (invent(county, 12), day.year, 390_000),
            ]
            for county in PLACES
        }
        house = invent("Travis", 11)
        self.files[self.path("travis-tax-delinquent")] = write_csv(
            "ACCOUNT#,TOTDUE,SINCE,OWNERSNAME,STR#,STREETNAME,PROPZIP",
            [(house.number, "2210.40", late, house.owner, *house.street.split(" ", 1), house.zip)],
        )
        self.files[self.path("williamson-tax-delinquent")] = workbook(
            "Quick Ref,Tax Year,Fee Balance,Owner Name,Situs Address",
            (
                (f"R{h.number}", year, cents / 100, h.owner, f"{h.street} {h.city} {h.zip}")
                for h, year, cents in bills["Williamson"]
            ),
            day,
        )
        house = invent("Bell", 11)
        row = (house.number, house.owner, house.street, house.zip, late, 2210.4)
        roll = workbook(
            "prop_id,Ownr_Name,situs_address,situs_zip,years_owed,Base_Tax_Due", [row], day
        )
        for made, content in ((day - timedelta(days=400), b"outdated"), (day, roll)):
            name = f"BellCAD_Delinquent_Roll_Condensed_{made:%Y%m%d}.xlsx"
            self.post("bell-tax-delinquent", name, content)
        zipped = {c: tax_archive(c, bills[c]) for c in ("Dallas", "Tarrant", "Collin", "Denton")}
        self.post("dallas-tax-delinquent", "trwfile.99.zip", b"outdated")
        self.post("dallas-tax-delinquent", "trwfile.100.zip", zipped["Dallas"])
        self.post("tarrant-tax-delinquent", f"TaxRoll{day:%Y%m%d}.zip", zipped["Tarrant"])
        self.files[self.path("collin-tax-delinquent")] = zipped["Collin"]
        for name, content in (("A", make_zip({"MM1.DAT": b"other"})), ("B", zipped["Denton"])):
            self.post("denton-tax-delinquent", f"Download.ashx?file=TaxRoll_{name}.zip", content)
        tables = orion_tables([invent("Williamson", number) for number in range(1, 40)])
        source = "williamson-appraisal-roll"
        names = ("property.csv", "owner.csv", "land.csv", "segment.csv")
        for part, name in zip(self._entries[source].parts, names, strict=True):
            self.files[self.path(source).replace("{part}", part)] = tables[name]

    def answer(self, call: Call) -> Reply:
        source = call.path.split("/")[1]
        if source == "robots.txt":
            return Reply(self.robots)
        if source in self.walls:
            return self.walls[source]
        if source == "williamson-probate":
            return self._search_court(call)
        if source in self.rows:
            return self._list_rows(self.rows[source], call.query)
        if call.path in self.links:
            links = (f'<li><a href="{escape(to)}">View</a>' for to in self.links[call.path])
            return Reply(f'<html><a href="/">Home</a><ul>{"".join(links)}</ul>', headers=_HTML)
        path = call.path + (f"?file={call.query['file']}" if "file" in call.query else "")
        if path not in self.files:
            return Reply("<html><p>Page not found", 404, _HTML)
        tag = f'"{hashlib.sha256(self.files[path]).hexdigest()[:16]}"'
        if call.headers["If-None-Match"] == tag:
            return Reply(status=304)
        self.sent.append(path)
        return Reply(self.files[path], headers={"ETag": tag})

    def _list_rows(self, rows: list[dict[str, Any]], query: Mapping[str, str]) -> Reply:
        if "$limit" in query:
            spans = re.findall(r"(\w+) >= '([^']+)' AND \w+ < '([^']+)'", query["$where"])
            rows = [r for r in rows if any(a <= r.get(name, "") < b for name, a, b in spans)]
            return Reply(rows[int(query.get("$offset", 0)) :][: int(query["$limit"])])
        if rows and (unknown := set(query["outFields"].split(",")) - rows[0].keys()):
            return Reply({"error": {"code": 400, "message": f"Invalid field: {min(unknown)}"}})
        rest, size = rows[int(query.get("resultOffset", 0)) :], int(query["resultRecordCount"])
        features = [{"attributes": row} for row in rest[:size]]
        return Reply({"features": features, "exceededTransferLimit": len(rest) > size})

    def _search_court(self, call: Call) -> Reply:
        if call.path.endswith("default.aspx"):
            return Reply(_MENU, headers=_HTML | {"Set-Cookie": "ASP.NET_SessionId=1"})
        form = dict(parse_qsl(call.body.decode()))
        if not call.headers["Cookie"] or call.query.get("ID") != "200":
            return Reply("<p>Your session has expired", headers=_HTML)
        if form.get("SearchBy") != "6" or "__VIEWSTATE" not in form:
            return Reply(_SEARCH_FORM, headers=_HTML)
        dates = (form[name].split("/") for name in ("DateFiledOnAfter", "DateFiledOnBefore"))
        first, last = (date(int(year), int(month), int(day)) for month, day, year in dates)
        found = [case for case in self.cases if first <= case[2] <= last]
        rows = "".join(
            f'<tr><td><a href="CaseDetail.aspx?CaseID=1">{number}</a><td>{escape(style)}'
            f"<td><div>{day:%m/%d/%Y}</div><div>County Court at Law</div>"
            f"<td><div>{kind}</div><div>Open</div>"
            for number, style, day, kind in found[: self.cap]
        )
        banner = "The search resulted in too many matches." if len(found) > self.cap else ""
        count = f"<b>Record Count:</b> <b>{len(found[: self.cap])}</b>"
        return Reply(f"{count} {banner}<table>{rows}</table>", headers=_HTML)
