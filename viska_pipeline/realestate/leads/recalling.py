"""Read stored rows again from their cells."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import PurePath

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.parsing.tables import SAMPLE_ROWS, Choice, Row, Table
from viska_pipeline.realestate.leads import folding, statements, store
from viska_pipeline.realestate.leads.batch import make_draft
from viska_pipeline.realestate.leads.layouts import Catalogue, name_headers
from viska_pipeline.realestate.leads.reading import RecordReader, name_list
from viska_pipeline.realestate.leads.records import Lead
from viska_pipeline.realestate.leads.routing import in_batches


def open_reader(
    tx: Tx, import_id: int, catalogue: Catalogue, first: Sequence[Row] = ()
) -> tuple[RecordReader, str, datetime]:
    """For one import's rows, with its source and time. `first` leads the sample."""
    query = """select lead_imports.*, meta from lead_imports
        left join inbox on id = inbox_id where import_id = %s"""
    (origin,) = rows(tx, query, [import_id])
    headers, source, when = origin["headers"], origin["source"], origin["created_at"]
    # One row cannot show how its file writes dates, decimals and names.
    query = """select line, cells from lead_rows
        where import_id = %s and json_array_length(cells) = %s limit %s"""
    sample = [Row(*each) for each in tx.execute(query, [import_id, len(headers), SAMPLE_ROWS])]
    chosen = Choice.from_meta(origin["meta"] or {}).find_meanings(origin["sheet"] or "", headers)
    table = Table(headers, iter(()), [*first, *sample], meanings=chosen)
    listed_on = name_list(PurePath(source).stem)
    return (
        RecordReader(table, catalogue.plan(table, when.date()), source, listed_on, when),
        source,
        when,
    )


def recall(tx: Tx, lead_ids: Collection[int], catalogue: Catalogue) -> None:
    """Note what these leads' rows said, where 0.1.0 kept only cells."""
    query = """select import_id, lead_rows.ctid::text, lead_id, line, cells,
            case when json_array_length(cells) > jsonb_array_length(headers) then reason end
        from lead_rows join lead_imports using (import_id)
        where lead_id in (select unnest(%s::bigint[])) and said is null and cells is not null"""
    by_import = defaultdict(list)
    for import_id, *row in tx.execute(query, [folding.write_ids(lead_ids)], prepare=False):
        by_import[import_id].append(row)
    for import_id, found in by_import.items():
        reader, source, when = open_reader(tx, import_id, catalogue)
        for batch in in_batches(found):
            drafts = {}
            for place, lead_id, line, cells, fault in batch:
                record = reader.read(Row(line, cells, fault))
                drafts[place] = make_draft(record, source, when)
                drafts[place].values["lead_id"] = lead_id
            note(tx, drafts)


def note(tx: Tx, drafts: Mapping[str, Lead]) -> None:
    """What the row at each place said, unless that is known."""
    said = [statements.write(draft, statements.PLAIN) for draft in drafts.values()]
    tx.execute(
        """update lead_rows set said = new.said
        from unnest(%(places)s::tid[], %(said)s::text[]) as new (place, said)
        where ctid = any(%(places)s::tid[]) and ctid = new.place and lead_rows.said is null""",
        {"places": list(drafts), "said": said},
        prepare=False,
    )


def recall_before_mapping(tx: Tx, headers: Sequence[str], catalogue: Catalogue) -> None:
    """Under a changed mapping, these headers' rows could not be read as they first were."""
    own, imports = name_headers(headers), tx.execute("select import_id, headers from lead_imports")
    alike = [import_id for import_id, named in imports if named and name_headers(named) == own]
    query = "select distinct lead_id from lead_rows where import_id = any(%s) and said is null"
    store.take_turn(tx)
    recall(tx, [lead_id for (lead_id,) in tx.execute(query, [alike])], catalogue)


def recall_repairs(tx: Tx, catalogue: Catalogue) -> None:
    """Give their rows' keys to the repairs of 0.1.0, which the upgrade could only mark."""
    store.take_turn(tx)
    marked = "delete from lead_repairs where row_key like 'unread:%' returning lead_id"
    if lead_ids := [lead_id for (lead_id,) in tx.execute(marked)]:
        recall(tx, lead_ids, catalogue)
        for lead in store.load_leads(tx, lead_ids).values():
            statements.remember_repair(tx, lead)
