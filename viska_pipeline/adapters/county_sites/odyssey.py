"""Odyssey PublicAccess: a court's cases, searched by the date filed."""

import re
from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urljoin

from viska_pipeline.adapters.county_sites.rows import deliver
from viska_pipeline.adapters.county_sites.site import Page, Site, matches
from viska_pipeline.realestate.filings.settings import Connector
from viska_pipeline.realestate.filings.sources.days import Days
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search
from viska_pipeline.realestate.filings.sources.registry import label

_LAUNCH = re.compile(r"LaunchSearch\('([^']+)'")
_COUNT = re.compile(r"Record Count:? *(\d{1,9})", re.I)
_TOO_MANY = re.compile(r"too many matches", re.I)
_NONE = re.compile(r"no cases matched", re.I)
_DAY = re.compile(r"\d\d?/\d\d?/\d{4}")
_FIELDS = ("DateFiledOnAfter", "DateFiledOnBefore", "SearchSubmit")


def fetch_cases(site: Site, connector: Connector, search: Search) -> Iterator[Delivery]:
    """A range that hits the cap is halved. One day that still does is delivered as capped."""
    form = _open_form(site, connector, search)
    ranges = [(search.first, search.last)]
    while ranges:
        first, last = days = ranges.pop()
        page = _submit(site, form, days)
        cases, count = _read_cases(page, connector), _COUNT.search(page.text)
        too_many = bool(_TOO_MANY.search(page.text))
        if not (count or too_many or _NONE.search(page.text)):
            raise page.explain("the search's answer has no record count")
        if count and int(count[1]) and not cases:
            raise page.explain(f"it counts {count[1]} cases, and none can be read")
        capped = too_many or bool(count and int(count[1]) > len(cases))
        if capped and first < last:
            middle = first + timedelta(days=(last - first).days // 2)
            ranges += [(middle + timedelta(days=1), last), (first, middle)]
            continue
        kept = [
            c for c in cases if not connector.cases or matches(connector.cases, c["cause_number"])
        ]
        search.note(f"Cases filed from {first} to {last}: {len(cases)}; wanted: {len(kept)}.")
        yield deliver(search, kept, days, capped)


def _open_form(site: Site, connector: Connector, search: Search) -> Page:
    assert connector.links
    menu = site.read_page(connector.url)
    named = (a for a in menu.soup.select("a[href]") if matches(connector.links, a.get_text()))
    launch = next(filter(None, (_LAUNCH.search(str(a["href"])) for a in named)), None)
    courts = next((o for o in menu.soup.select("select option") if o.get("value")), None)
    if not (launch and courts):
        raise menu.explain(f"its menu has no search called {connector.links.pattern}")
    search.note(f"Read the menu, and chose {courts.get_text(strip=True)[:80]}.")
    place = {"NodeID": str(courts["value"]), "NodeDesc": courts.get_text(strip=True)}
    form = site.read_page(urljoin(menu.url, launch[1]), place)
    if lacking := [name for name in _FIELDS if not form.soup.select_one(f"form #{name}")]:
        raise form.explain(f"its search form lacks {', '.join(lacking)}")
    search.note("Opened the search form.")
    return form


def _submit(site: Site, page: Page, days: Days) -> Page:
    form = page.soup.select_one("form:has(#SearchSubmit)")
    assert form
    values = {
        str(field["name"]): str(field.get("value", ""))
        for field in form.select(
            "input[name]:not([type=radio], [type=checkbox], [type=submit], [type=button],"
            " [type=reset]), input[name][checked], #SearchSubmit[name]"
        )
    }
    for field in form.select("select[name]:not([multiple])"):
        if option := field.select_one("option[selected]") or field.select_one("option"):
            values[str(field["name"])] = str(option.get("value", ""))
    by_date = form.select_one("#DateFiled[name], option:-soup-contains('Date Filed')")
    if not by_date:
        raise page.explain("its search form has no choice of Date Filed")
    chooser = by_date.find_parent("select") or by_date
    values[str(chooser.get("name"))] = str(by_date.get("value", ""))
    values |= {name: f"{day:%m/%d/%Y}" for name, day in zip(_FIELDS, days, strict=False)}
    # The page's own script fills these in as it submits.
    values |= {"SearchType": "CASE", "SearchMode": "FILED"}
    return site.read_page(urljoin(page.url, str(form.get("action", ""))), values)


def _read_cases(page: Page, connector: Connector) -> list[dict[str, str]]:
    cases = []
    for link in page.soup.select("td a[href*=CaseDetail]"):
        row = link.find_parent("tr")
        cells = row.find_all("td", recursive=False) if row else []
        if len(cells) < 4 or not (filed := _DAY.search(cells[-2].get_text(" "))):
            raise page.explain("its results are not case, style, date and type")
        cases.append(
            {
                "cause_number": link.get_text(strip=True),
                "style": " ".join(cells[-3].get_text(" ").split()),
                "filed_date": filed[0],
                "doc_type": f"{label(connector.type)}: {next(cells[-1].stripped_strings, '')}",
            }
        )
    return cases
