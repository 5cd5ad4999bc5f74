"""The operator's own scraping server. docs/county-sources.md holds its contract."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

import orjson
from pydantic import SecretStr

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import bearer
from viska_pipeline.core.faults import Refused, Transient, Uncertain
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search, Unreachable

_TIMEOUT_SECONDS = 300
_ACCEPTED = ("started", "accepted", "queued", "running", "pending", "processing")
_GATEWAY_ERRORS = (502, 521, 522, 523, 530)


class Scraper(Vendor):
    def __init__(self, url: str, token: SecretStr | None) -> None:
        super().__init__("the scraping server", url, _TIMEOUT_SECONDS, headers=bearer(token))

    def fetch(self, search: Search) -> Iterator[Delivery]:
        source, days = search.source, (search.first, search.last)
        request = {
            "source": source.name,
            "county": source.county,
            "doc_type": source.doc_type,
            "search": source.search,
            "from": search.first.isoformat(),
            "to": search.last.isoformat(),
        }
        try:
            response = self.send("POST", "/scrape", json=request)
        except Uncertain:
            raise
        except Transient as fault:
            raise Unreachable(str(fault)) from None
        if response.status_code in _GATEWAY_ERRORS:
            raise Unreachable(f"{self.name} is unreachable behind its proxy")
        kind = self.check(response).headers.get("Content-Type", "")
        if "html" in kind:
            raise Blocked(f"{self.name} answered with a web page")
        if response.content and "json" not in kind and response.status_code != 202:
            named = response.headers.get("Content-Disposition", "").partition("filename=")[2]
            name = PureWindowsPath(named.partition(";")[0].strip('" ')).name
            yield Delivery(response.content, name or source.name, days=days)
            return
        answer = self.decode(response) if response.content and "json" in kind else {}
        report = answer if isinstance(answer, dict) else {"rows": answer}
        status = report.get("status")
        reason = redact(str(report.get("reason") or report.get("error")))
        if status == "blocked":
            raise Blocked(reason[:300])
        if status == "failed" or report.get("ok") is False or report.get("error"):
            raise Refused(reason[:300])
        is_accepted = str(status).lower() in _ACCEPTED
        if report.get("rows") or ("rows" in report and not is_accepted):
            # Rows that come with an acceptance are only the first of them.
            rows = orjson.dumps({"rows": report["rows"]}) if is_accepted else response.content
            yield Delivery(rows, days=None if is_accepted else days)
        elif not (is_accepted or response.status_code == 202 or report.get("ok") is True):
            raise Refused(f"{self.name} answered with neither rows nor an acceptance")
