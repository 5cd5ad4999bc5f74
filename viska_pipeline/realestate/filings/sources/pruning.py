"""Lets go of the old copies of rolls, which connectors fetch whole every week."""

from datetime import timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.storage.blobs import Blobs

# Before a source's newest roll, so that last week's stays too.
_KEPT = timedelta(days=10)
# A roll is never read again, unlike a notice. Bytes that came any other way too are kept.
_OUTDATED = """
with rolls as (
    select id, blob, status, received_at,
        max(received_at) filter (where status = 'done') over (partition by fetched.source) as newest
    from inbox join filing_downloads as fetched on inbox_id = id
    where blob is not null and (kind = 'roll' or meta @> '{"whole": true}')
), outdated as (
    select id, blob from rolls
    where status not in ('pending', 'parked') and received_at < newest - %s
)
select blob from outdated
except select blob from inbox where blob is not null and id not in (select id from outdated)"""


def prune_rolls(connection: Tx, blobs: Blobs) -> int:
    outdated = connection.execute(_OUTDATED, [_KEPT]).fetchall()
    for (digest,) in outdated:
        with connection.transaction():
            inbox.replace_file(connection, digest, None)
            blobs.remove(digest)
    return len(outdated)
