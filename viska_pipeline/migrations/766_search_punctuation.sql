-- In the C locale, Postgres takes curly quotes and long dashes for letters of the word beside them.
create or replace function okf_prose(markdown text) returns text
language sql immutable parallel safe as $$
    select translate(
        regexp_replace(markdown, '(?<=\])\([^()\s]*\)|<!-- page \d+ -->|\|(---\|)+', ' ', 'g'),
        U&'\2018\2019\201C\201D\2011\2013\2014\2026\2022\00A0\00AE\2122', '''''""---.    '
    )
$$;
comment on function okf_prose is
    'Markdown without link targets, page marks and table rules, and with plain punctuation.';

update okf_search set words = setweight(to_tsvector('english', okf_prose(title)), 'A')
    || to_tsvector('english', okf_prose(substr(body, start + 1, length)))
from okf_parcels join okf_bodies using (parcel_id)
where okf_search.parcel_id = okf_parcels.parcel_id
    and title || body ~ U&'[\2018\2019\201C\201D\2011\2013\2014\2026\2022\00A0\00AE\2122]';

drop index okf_parcels_lead;
create index okf_parcels_lead on okf_parcels
    using gin (to_tsvector('english', okf_prose(title || ' ' || description)));
