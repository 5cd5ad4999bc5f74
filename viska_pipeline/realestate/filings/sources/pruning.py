"""Lets go of the old copies of rolls, which connectors fetch whole every week."""

from datetime import timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.storage.blobs import Blobs

# Before a source's newest roll, so that last week's stays too.
_KEPT = timedelta(days=10)
# Only a connector says `whole` in an arrival's meta, true or false. The last two of each part stay
# however old they are, as undoing one reads the other. Bytes that came any other way stay too.
_OUTDATED = """
with rolls as (
    select id, blob, status, received_at, meta ->> 'source' as source,
        max(received_at) filter (where status = 'done') over (partition by meta ->> 'source')
            as newest
    from inbox where blob is not null and (
        kind = 'roll' and meta ? 'whole' or kind = 'filings' and meta @> '{"whole": true}'
    )
), ranked as (
    select id, dense_rank() over (partition by source, county, part order by id desc) as place
    from rolls left join roll_loads on inbox_id = id where status = 'done'
), outdated as (
    select id, blob from rolls
    where status not in ('pending', 'parked') and received_at < newest - %s
        and id not in (select id from ranked where place <= 2)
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
