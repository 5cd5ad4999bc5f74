create table signal_calls (
    batch_date date not null,
    parcel_id text not null,
    source text not null,
    subject text not null,
    status text not null check (status in ('read', 'corrected', 'unread', 'none')),
    rating text,
    prior_rating text,
    stance smallint,
    target numeric,
    prior_target numeric,
    currency text,
    horizon text,
    call_date date not null,
    quotes jsonb not null,
    primary key (batch_date, parcel_id)
);
create index on signal_calls (parcel_id);
create index on signal_calls (subject, call_date);
comment on table signal_calls is 'One row per broker''s note that is about one instrument.';
comment on column signal_calls.batch_date is 'The day on which the note arrived.';
comment on column signal_calls.parcel_id is 'The note.';
comment on column signal_calls.source is 'Its publisher.';
comment on column signal_calls.subject is 'The symbol of the instrument that it is about.';
comment on column signal_calls.status is
    'read; corrected by the manager; unread; or none, when the manager says that it makes no call.';
comment on column signal_calls.rating is 'In the house''s own words.';
comment on column signal_calls.prior_rating is 'The rating that it replaces, if the note says.';
comment on column signal_calls.stance is 'Of the rating: 1 for the shares, -1 against, 0 neither.';
comment on column signal_calls.target is 'The price target, in units of currency.';
comment on column signal_calls.prior_target is 'The target that it replaces, if the note says.';
comment on column signal_calls.currency is 'Of both targets. Null when the note does not say.';
comment on column signal_calls.horizon is 'When the target should be reached, as the note says.';
comment on column signal_calls.call_date is 'The day on which the note was published.';
comment on column signal_calls.quotes is
    'For each field that was read, its verbatim quote and offset. A corrected field has none.';
