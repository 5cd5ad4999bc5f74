"""Follows a recipe on a clerk's portal: search, read the table by header, page, download."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import orjson
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import Locator, Page

from viska_pipeline.adapters.browser import Browser, check_status, raise_if_blocked, visit
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.core.parsing.tables import label_cells
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.reading.index import field_of, is_index
from viska_pipeline.realestate.filings.records import number_key
from viska_pipeline.realestate.filings.settings import Recipe
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search

_LOOK_MILLISECONDS = 100
_NOTICE_CHARACTERS = 5000
# Each table's rows of cell texts, and the page's words outside the innermost tables. A cell that
# spans rows is repeated in each. A row of one cell is a heading or a pager, and is left empty.
_READ_PAGE = """tables => ({
    tables: tables.map(t => {
        const grid = [...t.rows].map(() => []);
        [...t.rows].forEach((row, y) => {
            let x = 0;
            for (const cell of row.cells.length > 1 || grid[y].length ? row.cells : []) {
                while (x in grid[y]) x++;
                for (const line of grid.slice(y, y + cell.rowSpan)) line[x] = cell.innerText.trim();
                x += cell.colSpan;
            }
        });
        return grid.map(line => Array.from(line, text => text ?? ''));
    }),
    words: [...document.querySelectorAll('table')]
        .filter(t => t.rows.length > 1 && !t.querySelector('table'))
        .reduce((text, t) => text.replace(t.innerText, ' '), document.body?.innerText ?? ''),
    text: document.body?.innerText ?? '',
})"""

Rows = list[tuple[dict[str, str], Locator]]


class Portal:
    def __init__(self, browser: Browser, timeout_seconds: float) -> None:
        self._browser = browser
        self._timeout = timeout_seconds

    def fetch(self, search: Search) -> Iterator[Delivery]:
        """Documents as they are met, then the rows: also those read before a fault."""
        recipe = search.source.recipe
        assert recipe
        report: dict[str, Any] = {"rows": []}
        try:
            with self._browser.page() as page:
                self._search(page, recipe, search)
                yield from self._read_pages(page, recipe, search, report)
        except ViskaError:
            if report["rows"]:
                yield Delivery(orjson.dumps({"rows": report["rows"]}))
            raise
        yield Delivery(orjson.dumps(report), days=(search.first, search.last))

    def _search(self, page: Page, recipe: Recipe, search: Search) -> None:
        words = {
            "{from}": search.first.strftime(recipe.date_format),
            "{to}": search.last.strftime(recipe.date_format),
            "{search}": search.source.search,
            "{county}": str(search.source.county),
        }

        def spell(template: str) -> str:
            return re.sub("|".join(map(re.escape, words)), lambda m: words[m[0]], template)

        try:
            visit(page, spell(recipe.url))
        except Blocked:
            # A search page may carry a login box that it does not require.
            if not recipe.submit or not page.locator(recipe.submit).count():
                raise
        try:
            for selector in recipe.before:
                if page.locator(selector).first.is_visible():
                    page.locator(selector).first.click()
                    page.wait_for_load_state()
            for selector, template in recipe.form.items():
                _set(page.locator(selector).first, spell(template))
            if recipe.submit:
                page.locator(recipe.submit).first.click()
        except BrowserError:
            raise_if_blocked(page)
            raise

    def _read_pages(
        self, page: Page, recipe: Recipe, search: Search, report: dict[str, Any]
    ) -> Iterator[Delivery]:
        last: list[dict[str, str]] = []
        faults = []
        for _ in range(recipe.max_pages):
            rows, report["notice"] = self._await_rows(page, recipe, last)
            last = [dict(cells) for cells, _ in rows]
            report["rows"] += [cells for cells, _ in rows]
            for cells, row in rows if recipe.download else ():
                try:
                    yield from _download(page, recipe, search, cells, row)
                except Blocked:
                    raise
                except ViskaError as fault:
                    faults.append(fault)
            link = page.locator(recipe.next).first if recipe.next and rows else None
            if not (link and link.is_visible() and link.is_enabled()) or "disabled" in (
                link.get_attribute("class") or ""
            ):
                break
            time.sleep(recipe.pause_seconds)
            link.click()
        else:
            report["capped"] = True
        if faults:
            raise Transient(f"{len(faults)} document(s) could not be downloaded: {faults[0]}")

    def _await_rows(
        self, page: Page, recipe: Recipe, last: list[dict[str, str]]
    ) -> tuple[Rows, str]:
        """Only the portal's own word means "no results". A missing table never does."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                page.wait_for_load_state()
                seen = page.locator(recipe.table).evaluate_all(_READ_PAGE)
                rows = _find_rows(page.locator(recipe.table), seen["tables"])
                if rows and [cells for cells, _ in rows] != last:
                    return rows, seen["words"][:_NOTICE_CHARACTERS]
                if not rows:
                    if not last and re.search(recipe.no_results, seen["text"], re.IGNORECASE):
                        return [], ""
                    if not (recipe.submit and page.locator(recipe.submit).count()):
                        raise_if_blocked(page)
            except BrowserError:
                # The page was replaced while it was being read.
                if page.is_closed():
                    raise
            if time.monotonic() > deadline:
                raise_if_blocked(page)
                raise Refused(
                    "the portal showed neither a new table of results nor its no_results words"
                )
            page.wait_for_timeout(_LOOK_MILLISECONDS)


def _set(field: Locator, text: str) -> None:
    kind = field.evaluate("field => field.type")
    if kind in ("select-one", "select-multiple"):
        field.select_option(text)
    elif kind in ("checkbox", "radio"):
        field.set_checked(text.lower() not in ("", "false", "no"))
    else:
        field.fill(text)


def _find_rows(tables: Locator, texts: list[list[list[str]]]) -> Rows:
    for position, table in enumerate(texts):
        header = next((at for at, cells in enumerate(table[:5]) if is_index(cells)), None)
        if header is not None:
            lines = tables.nth(position).locator("xpath=./*/tr | ./tr")
            return [
                (label_cells(table[header], cells), lines.nth(at))
                for at, cells in enumerate(table)
                if at > header and any(cells)
            ]
    return []


def _download(
    page: Page, recipe: Recipe, search: Search, cells: dict[str, str], row: Locator
) -> Iterator[Delivery]:
    numbers = (cell for header, cell in cells.items() if field_of(header) == "instrument_number")
    name = f"{search.source.name}-{number_key(next(numbers, '')) or digest(cells)}"
    link = row.locator(str(recipe.download)).first
    if not link.count():
        return
    cells["filename"] = name
    if search.has(f"portal:{name}"):
        return
    time.sleep(recipe.pause_seconds)
    href = link.get_attribute("href") or "#"
    if href.startswith(("#", "javascript:")):
        with page.expect_download() as started:
            link.click()
        content = Path(started.value.path()).read_bytes()
    else:
        response = page.context.request.get(urljoin(page.url, href))
        check_status(response.status)
        content = response.body()
    if content.lstrip()[:1] == b"<":
        raise Blocked("the portal sent a web page in place of a document")
    yield Delivery(content, name, f"portal:{name}")
