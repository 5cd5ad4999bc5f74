create index zip_buyers_buyer on zip_buyers (buyer_key);
create index on buyers using gin (zips);
create index on buyers using gin (counties);

create table deal_showings (
    deal_id bigint not null references deals,
    buyer_id bigint not null references buyers,
    shown_at timestamptz not null,
    bid_cents bigint,
    note text,
    primary key (deal_id, buyer_id)
);
create index on deal_showings (buyer_id);
comment on table deal_showings is 'One row per buyer who was shown a deal.';
comment on column deal_showings.bid_cents is 'Their latest bid for the house, fee included.';

create table deal_documents (
    document_id bigint generated always as identity primary key,
    deal_id bigint not null references deals,
    buyer_id bigint references buyers,
    name text not null,
    blob text not null,
    added_at timestamptz not null,
    removed boolean not null default false
);
create index on deal_documents (deal_id);
comment on table deal_documents is 'One row per file kept with a deal.';
comment on column deal_documents.buyer_id is 'The buyer whom it names. Forgetting them deletes it.';
comment on column deal_documents.blob is 'Its digest in the file store.';
comment on column deal_documents.removed is 'Set aside. The file stays, so that it can come back.';
