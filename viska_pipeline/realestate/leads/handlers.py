"""Handle a lead file, or the rows posted to `/sourcing` or `/fsbo90`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.parsing import tables
from viska_pipeline.realestate.leads import claims, recalling
from viska_pipeline.realestate.leads.importing import import_tables, load_catalogue
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.reading import name_list
from viska_pipeline.realestate.leads.records import Source
from viska_pipeline.realestate.leads.routing import apply_criteria
from viska_pipeline.realestate.leads.settings import WORKFLOW, Criteria, LeadSettings


@dataclass(frozen=True)
class LeadHandlers:
    read_tables: tables.TableReader
    layouts_folder: Path
    criteria: Criteria
    settings: LeadSettings
    clock: Clock

    def handle_file(self, arrival: Arrival) -> Apply:
        path = arrival.path
        assert path
        listed_on = name_list(PurePath(arrival.name).stem)
        choice = tables.Choice.from_meta(arrival.meta)
        return self._import(
            arrival, lambda known: self.read_tables(path, arrival.name, known, choice), listed_on
        )

    def handle_rows(self, arrival: Arrival) -> Apply:
        body = tables.parse_json(arrival.read())
        listed_on = arrival.meta["list"]
        if isinstance(body, dict) and isinstance(body.get("rows"), list):
            listed_on = name_list(tables.write_cell(body.get("list") or listed_on))
            body = body["rows"]
        records = body if isinstance(body, list) else [body]
        return self._import(
            arrival, lambda _: [tables.table_from_records(lambda: records)], listed_on
        )

    def _import(
        self, arrival: Arrival, read: Callable[[Catalogue], Iterable[tables.Table]], listed_on: str
    ) -> Apply:
        # A file is read inside its transaction, so that it lands whole without being held whole.
        def apply(tx: Tx) -> Outcome:
            now = self.clock()
            apply_criteria(tx, self.criteria, now)
            catalogue = load_catalogue(tx, self.layouts_folder)
            recalling.recall_repairs(tx, catalogue)
            done = import_tables(
                tx,
                read(catalogue),
                catalogue,
                Source(arrival.name, arrival.id),
                listed_on,
                now,
                progress=arrival.progress,
                # A scraper's row is judged alone, so one without an address is an error row.
                needs_address_column=arrival.path is not None,
                trusted=claims.find_trusted(arrival, self.settings.trust_webhook_consent),
            )
            rows = done.rows
            counters = {
                "leads_in": done.rows_in,
                "leads_passed": rows["master"] + rows["prep"],
                "leads_disqualified": rows["disqualified"],
                "leads_failed": rows["error"],
                "leads_merged": rows["merged"],
                "master_writes": rows["master"],
                "discovery_writes": rows["discovery"],
            }
            events.count(tx, WORKFLOW, counters, now)
            if not done.rows_in:
                return Outcome(rows, 0, "skipped", "there are no rows")
            doubt = claims.set_aside(tx, arrival, done.set_aside) if done.set_aside else None
            reason = "; ".join(filter(None, (done.remark, doubt)))
            return Outcome(rows, done.rows_in, reason=reason or None)

        return apply
