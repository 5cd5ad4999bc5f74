"""Read stored rows again from their cells."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import PurePath

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.parsing.tables import SAMPLE_ROWS, Row, Table
from viska_pipeline.realestate.leads import folding, statements
from viska_pipeline.realestate.leads.batch import make_draft
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.reading import RecordReader, name_list
from viska_pipeline.realestate.leads.routing import in_batches


def open_reader(
    tx: Tx, import_id: int, catalogue: Catalogue, first: Sequence[Row] = ()
) -> tuple[RecordReader, str, datetime]:
    """For one import's rows, with its source and time. `first` leads the sample."""
    (origin,) = rows(tx, "select * from lead_imports where import_id = %s", [import_id])
    headers, source, when = origin["headers"], origin["source"], origin["created_at"]
    # One row cannot show how its file writes dates, decimals and names.
    query = """select line, cells from lead_rows
        where import_id = %s and json_array_length(cells) = %s limit %s"""
    sample = [Row(*each) for each in tx.execute(query, [import_id, len(headers), SAMPLE_ROWS])]
    table = Table(headers, iter(()), [*first, *sample])
    listed_on = name_list(PurePath(source).stem)
    return (
        RecordReader(table, catalogue.plan(table, when.date()), source, listed_on, when),
        source,
        when,
    )


def recall(tx: Tx, lead_ids: Collection[int], catalogue: Catalogue) -> int:
    """Note what these leads' rows said, where 0.1.0 kept only cells. Gives how many leads."""
    query = """select import_id, ctid::text, lead_id, line, cells, outcome = 'error', reason
        from lead_rows where lead_id in (select unnest(%s::bigint[]))
            and said is null and cells is not null"""
    by_import = defaultdict(list)
    for import_id, *row in tx.execute(query, [folding.write_ids(lead_ids)], prepare=False):
        by_import[import_id].append(row)
    for import_id, found in by_import.items():
        reader, source, when = open_reader(tx, import_id, catalogue)
        for batch in in_batches(found):
            said = []
            for _, lead_id, line, cells, is_broken, reason in batch:
                record = reader.read(Row(line, cells, reason if is_broken else None))
                draft = make_draft(record, source, when)
                draft.values["lead_id"] = lead_id
                said.append(statements.write(draft, statements.PLAIN))
            tx.execute(
                """update lead_rows set said = new.said
                from unnest(%(places)s::tid[], %(said)s::text[]) as new (place, said)
                where ctid = any(%(places)s::tid[]) and ctid = new.place""",
                {"places": [row[0] for row in batch], "said": said},
                prepare=False,
            )
    return len({row[1] for found in by_import.values() for row in found})
