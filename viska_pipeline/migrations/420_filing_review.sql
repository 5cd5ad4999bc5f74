alter table lis_pendens
drop constraint lis_pendens_status_check,
add constraint lis_pendens_status_check
check (status in ('complete', 'needs_address', 'needs_review', 'skipped', 'error')),
add column evidence jsonb not null default '{}',
add column doubts jsonb not null default '{}',
add column pages integer[] not null default '{}',
add column document_id bigint,
add column corrections jsonb not null default '{}',
add column as_read jsonb not null default '{}',
add column stated_key text collate "C",
add column office_keys text[] not null default '{}';
create index lis_pendens_stated on lis_pendens (stated_key) where stated_key is not null;
create index lis_pendens_offices on lis_pendens using gin (office_keys);
create index lis_pendens_to_review on lis_pendens (auction_date) where status = 'needs_review';
comment on column lis_pendens.status is 'complete, needs_address, needs_review, skipped or error.';
comment on column lis_pendens.evidence is 'By field, each value that the page offers, and where.';
comment on column lis_pendens.doubts is 'By field, why it was left empty for a person to settle.';
comment on column lis_pendens.pages is 'Its own pages in its file, counted from 1.';
comment on column lis_pendens.document_id is 'The arrival whose file has those pages.';
comment on column lis_pendens.corrections is 'By field, what a person said. It outranks the page.';
comment on column lis_pendens.as_read is 'What the reader said of each field that was overruled.';
comment on column lis_pendens.stated_key is 'The building whose address was read from the page.';
comment on column lis_pendens.office_keys is 'The buildings that it names as a venue or an office.';

create or replace view filing_signals as
select filing_id, lead_id, county, doc_type, amount_cents, auction_date,
    coalesce(filed_date, (created_at at time zone 'America/Chicago')::date) as signal_date,
    auction_date - (now() at time zone 'America/Chicago')::date as days_to_auction
from lis_pendens
where lead_id is not null and retired_at is null
    and status in ('complete', 'needs_address', 'needs_review');

create table filing_changes (
    change_id bigint generated always as identity primary key,
    filing_id bigint not null references lis_pendens on delete cascade,
    cause text not null,
    field text not null,
    was text,
    became text,
    note text,
    changed_at timestamptz not null
);
create index filing_changes_filing on filing_changes (filing_id);
comment on table filing_changes is 'One row per value of a stored filing that was changed.';
comment on column filing_changes.cause is 'A correction, a re-read, another filing or the roll.';
comment on column filing_changes.field is 'A column of lis_pendens.';
comment on column filing_changes.note is 'For lead_id, what became of the lead that it left.';

update lis_pendens as f set document_id = scans.inbox_id
from (select filing_id, min(inbox_id) as inbox_id from filing_rows where is_document group by 1)
    as scans
where scans.filing_id = f.filing_id;

-- What an earlier reader stored is read again. An old tax roll would undo a newer one.
insert into inbox (kind, source, event_id, name, body, received_at, due_at)
select 'reread', 'reread', 'upgrade:' || id, 'arrival ' || id,
    convert_to(json_build_object('arrival', id)::text, 'UTF8'), received_at, received_at
from inbox
where id in (
    select r.inbox_id from filing_rows as r inner join lis_pendens using (filing_id)
    where read_by <> 'tax roll')
order by id;
