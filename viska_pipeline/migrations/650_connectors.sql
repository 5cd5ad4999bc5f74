create table source_switches (
    source text primary key,
    address text not null,
    terms text not null,
    switched_at timestamptz not null
);
comment on table source_switches is 'One row per source whose connector is switched on.';
comment on column source_switches.source is 'Its name, such as hays-trustee-sale.';
comment on column source_switches.address is 'The address that the operator was shown.';
comment on column source_switches.terms is 'What the operator was told of the site''s terms.';
comment on column source_switches.switched_at is 'When it was switched on.';

alter table filing_downloads
    alter column inbox_id drop not null,
    add column digest text,
    add column etag text,
    add column modified text;
create index filing_downloads_digest on filing_downloads (source, digest);
comment on table filing_downloads is 'One row per file fetched from a site, a portal or Drive.';
comment on column filing_downloads.inbox_id is 'Null for a file that was fetched and not wanted.';
comment on column filing_downloads.digest is 'The SHA-256 of what a connector last found there.';
comment on column filing_downloads.etag is 'The site''s ETag, sent back to ask for changes only.';
comment on column filing_downloads.modified is 'The site''s Last-Modified, used likewise.';

alter table filing_pulls add column first_day date, add column last_day date;
comment on column filing_pulls.first_day is 'The first day asked for, in a search by date.';
comment on column filing_pulls.last_day is 'The last day asked for.';

alter table filing_deliveries
    add column first_day date,
    add column last_day date,
    add column is_search boolean not null default false;
comment on column filing_deliveries.first_day is 'The first day that it covers.';
comment on column filing_deliveries.last_day is 'The last day that it covers.';
comment on column filing_deliveries.is_search is
    'It answers a search for those days. Otherwise they are only the dates of its rows.';

-- Earlier searches did not record their days. Each reached at least its own day, and by default
-- a week back. One that nothing followed was never delivered, and is searched again.
update filing_pulls set
    first_day = (pulled_at at time zone 'America/Chicago')::date - 7,
    last_day = (pulled_at at time zone 'America/Chicago')::date
where source <> 'drive';

update filing_deliveries as delivery
set first_day = pull.first_day, last_day = pull.last_day, is_search = true
from filing_pulls as pull
where pull.source = delivery.source and pull.outcome = 'ok' and pull.first_day is not null
    and delivery.received_at between pull.pulled_at - interval '1 hour'
        and pull.pulled_at + interval '12 hours';
