alter table signal_pins
    add column edition text,
    add column change text,
    add column is_told boolean not null default true;
comment on column signal_pins.edition is 'Of the rules that gave its files. Null for release 0.1.0.';
comment on column signal_pins.change is 'The diff of its reports, if a new edition changed them.';
comment on column signal_pins.is_told is 'False until a summary has said that it was pinned afresh.';

alter table signal_views
    add column stance smallint,
    add column amount numeric,
    add column unit text,
    add column is_per_receipt boolean;
create index on signal_views (subject);
create index on signal_mentions (subject);
comment on column signal_views.stance is 'Of the rating itself: 1 for the shares, -1 against, 0 neither.';
comment on column signal_views.amount is 'The target as a number.';
comment on column signal_views.unit is
    'The target''s currency; $ or ¥ when the note gives only that sign; or empty.';
comment on column signal_views.is_per_receipt is 'True when its quote speaks of an ADR or the like.';

create table signal_changes (
    batch_date date not null,
    signal_id text not null,
    parcel_id text not null,
    subject text not null,
    quote_offset integer not null,
    quote text not null,
    rule text not null,
    source text not null,
    words text not null,
    is_earlier boolean not null
);
create index on signal_changes (batch_date);
create index on signal_changes (signal_id);
comment on table signal_changes is 'One row per quote behind a change of call on a holding.';
comment on column signal_changes.parcel_id is 'The note that holds the quote.';
comment on column signal_changes.quote_offset is 'In characters of okf_bodies.body, from 0.';
comment on column signal_changes.source is 'Who changed the call.';
comment on column signal_changes.words is 'The change, as the report words it.';
comment on column signal_changes.is_earlier is 'True for the quote of the value that was replaced.';

create table signal_listings (
    batch_date date not null,
    subject text not null,
    code text not null,
    currency text not null,
    is_share boolean not null,
    is_receipt boolean not null,
    mark numeric,
    mark_date date not null
);
create index on signal_listings (batch_date);
create index on signal_listings (subject, batch_date);
comment on table signal_listings is 'One row per day and contract held, under its instrument.';
comment on column signal_listings.code is 'The contract''s symbol in the broker''s statement.';
comment on column signal_listings.is_share is 'False for a derivative or a bond.';
comment on column signal_listings.is_receipt is 'True for an ADR or the like.';
comment on column signal_listings.mark is 'The broker''s price, in the contract''s currency.';

create table signal_inferences (
    parcel_id text not null,
    subject text not null,
    asked_at timestamptz not null,
    direction smallint not null,
    signal_id text unique,
    quote_offset integer,
    quote text,
    primary key (parcel_id, subject),
    check ((direction = 0) = (quote is null))
);
comment on table signal_inferences is
    'One row per newsletter and company that a model was asked about. It is never asked again.';
comment on column signal_inferences.direction is
    '1 when it argues for the shares, -1 against, 0 for neither or for a quote that was not found.';
comment on column signal_inferences.quote_offset is 'In characters of okf_bodies.body, from 0.';

create index on trading.positions (symbol, period_date);
create index on trading.trades (symbol);
