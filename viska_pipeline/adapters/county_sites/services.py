"""JSON services: Socrata, ArcGIS and plain paged lists."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urljoin

import httpx
import orjson

from viska_pipeline.adapters.county_sites.rows import deliver
from viska_pipeline.adapters.county_sites.site import Changed, Site, parse_page, show
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.parsing.tables import write_cell
from viska_pipeline.realestate.filings.reading.index import is_index
from viska_pipeline.realestate.filings.settings import Connector
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search
from viska_pipeline.realestate.filings.sources.registry import label

Record = dict[str, Any]
_COLUMN = re.compile(r"\{([^{}]+)\}")
_TRIAL_ROWS = 5


def fetch_rows(site: Site, connector: Connector, search: Search) -> Iterator[Delivery]:
    """The rows read before a fault are kept, but cover no days."""
    columns = sorted({*_COLUMN.findall(" ".join(connector.fields.values())), *connector.ended})
    read = {"socrata": _read_socrata, "arcgis": _read_arcgis, "list": _read_list}[connector.kind]
    rows: list[dict[str, str]] = []
    before = None
    try:
        for page in read(site, connector, search, columns):
            if page and page == before:
                raise Changed(f"{show(connector.url)} gave the same page twice")
            rows += _shape_page(before := page, connector, columns)
            if search.is_trial:
                break
    except ViskaError:
        if rows:
            yield deliver(search, rows, None)
        raise
    search.note(f"{show(connector.url)} answered. Rows read: {len(rows):,}.")
    yield deliver(search, rows, (search.first, search.last) if connector.dates else None)


def _shape_page(page: list[Any], connector: Connector, columns: list[str]) -> list[dict[str, str]]:
    if not all(isinstance(record, dict) for record in page):
        raise Changed(f"{show(connector.url)} has changed: its rows are not objects")
    present = set().union(*page)
    rows = [_shape(record, connector) for record in page]
    # Socrata leaves out empty columns, and refuses unknown ones itself.
    lacking = [name for name in columns if name not in present]
    is_usable = connector.kind == "socrata" and is_index({k for r in rows for k in r if r[k]})
    if page and lacking and not is_usable:
        raise Changed(f"{show(connector.url)} has changed: its rows lack {', '.join(lacking)}")
    return rows


def _shape(record: Record, connector: Connector) -> dict[str, str]:
    row = {}
    for name, template in connector.fields.items():
        text = _COLUMN.sub(lambda found: write_cell(record.get(found[1])), template).strip()
        if name.endswith("_date") and re.fullmatch(r"\d{12,13}", text):
            # ArcGIS counts milliseconds, and writes a bare date as midnight UTC.
            moment = datetime.fromtimestamp(int(text) / 1000, UTC)
            text = str(day_of(moment) if int(text) % 86_400_000 else moment.date())
        row[name] = re.sub(r"^(\d{4}-\d\d-\d\d)T.*", r"\1", text)
    for name, ended in connector.ended.items():
        if write_cell(record.get(name)).lower() == ended.lower():
            row["doc_type"] = f"release of {label(connector.type)}"
    return row


def _ask(site: Site, url: str, query: dict[str, Any]) -> Any:
    given = {name: item for name, item in query.items() if item}
    url, content = site.read(str(httpx.URL(url).copy_merge_params(given)) if given else url)
    try:
        answer = orjson.loads(content)
    except orjson.JSONDecodeError:
        raise parse_page(url, content).explain("its answer is not JSON") from None
    if isinstance(answer, dict) and (error := answer.get("error") or answer.get("errorCode")):
        said = error if isinstance(error, dict) else answer
        raise Refused(f"{show(url)} reports an error: {str(said.get('message') or error)[:200]}")
    return answer


def _take(answer: Any, key: str | None, url: str) -> list[Any]:
    found = answer.get(key) if key and isinstance(answer, dict) else answer
    if not isinstance(found, list):
        raise Changed(f"{show(url)} has changed: its answer has no list of {key or 'rows'}")
    return found


def _filter(connector: Connector, search: Search, literal: str) -> str:
    first, end = literal.format(search.first), literal.format(search.last + timedelta(days=1))
    dated = " OR ".join(f"({name} >= {first} AND {name} < {end})" for name in connector.dates)
    return " AND ".join(f"({part})" for part in (connector.where, dated) if part)


def _read_socrata(
    site: Site, connector: Connector, search: Search, columns: list[str]
) -> Iterator[list[Any]]:
    size = _TRIAL_ROWS if search.is_trial else connector.page_size
    query: dict[str, Any] = {
        "$select": ",".join(columns),
        "$where": _filter(connector, search, "'{}T00:00:00'"),
        "$order": connector.order or ":id",
        "$limit": size,
        "$offset": 0,
    }
    while True:
        yield (page := _take(_ask(site, connector.url, query), None, connector.url))
        if len(page) < size:
            return
        query["$offset"] += len(page)


def _read_arcgis(
    site: Site, connector: Connector, search: Search, columns: list[str]
) -> Iterator[list[Any]]:
    query: dict[str, Any] = {
        "where": _filter(connector, search, "DATE '{}'") or "1=1",
        "outFields": ",".join(columns),
        "orderByFields": connector.order,
        "returnGeometry": "false",
        "f": "json",
        "resultRecordCount": _TRIAL_ROWS if search.is_trial else connector.page_size,
        "resultOffset": 0,
    }
    while True:
        answer = _ask(site, f"{connector.url.rstrip('/')}/query", query)
        features = _take(answer, "features", connector.url)
        yield [each.get("attributes") if isinstance(each, dict) else each for each in features]
        if not (isinstance(answer, dict) and answer.get("exceededTransferLimit")):
            return
        if not features:
            raise Changed(f"{show(connector.url)} says that more rows remain, and gives none")
        query["resultOffset"] += len(features)


def _read_list(
    site: Site, connector: Connector, search: Search, columns: list[str]
) -> Iterator[list[Any]]:
    url, count = connector.url, 0
    while True:
        answer = _ask(site, url, {})
        yield (page := _take(answer, connector.rows, url))
        count += len(page)
        about = answer if isinstance(answer, dict) else {}
        if not about.get(connector.next):
            break
        url = urljoin(url, str(about[connector.next]))
    if isinstance(total := about.get("count"), int) and total > count:
        raise Changed(f"{show(url)} counts {total:,} rows, and its pages end after {count:,}")
