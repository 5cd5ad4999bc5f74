"""Fetches a source as its connector's entry says."""

from collections.abc import Iterator
from contextlib import closing

from viska_pipeline.adapters.county_sites.files import fetch_files
from viska_pipeline.adapters.county_sites.odyssey import fetch_cases
from viska_pipeline.adapters.county_sites.services import fetch_rows
from viska_pipeline.adapters.county_sites.site import Site
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search


class CountySites:
    def fetch(self, search: Search) -> Iterator[Delivery]:
        connector = search.source.connector
        assert connector
        fetch = {"files": fetch_files, "odyssey": fetch_cases}.get(connector.kind, fetch_rows)
        with closing(Site(connector)) as site:
            yield from fetch(site, connector, search)
