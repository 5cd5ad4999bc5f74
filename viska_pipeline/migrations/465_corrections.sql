alter table okf_parcels add source_as_read text, add marks text[] not null default '{}';
create index okf_parcels_marks on okf_parcels using gin (marks);
create index okf_parcels_source on okf_parcels (source);
comment on column okf_parcels.source is
    'The publisher as it now stands: the manager''s word, or else what was read.';
comment on column okf_parcels.source_as_read is
    'What was read, while a correction has put another source in its place.';
comment on column okf_parcels.marks is
    'What its publisher''s other notes carry too: mail:DOMAIN and house:NAME.';

create table research_corrections (
    correction_id bigint generated always as identity primary key,
    document_id text not null references okf_parcels,
    field text not null check (field in
        ('publisher', 'subject', 'rating', 'stance', 'prior_rating', 'target', 'prior_target')),
    value text not null,
    marks text[] not null default '{}',
    said_at timestamptz not null,
    withdrawn_at timestamptz
);
create unique index research_corrections_standing on research_corrections (document_id, field)
    where withdrawn_at is null;
comment on table research_corrections is 'One row per thing that the manager has said of a note.';
comment on column research_corrections.document_id is 'It holds for every revision of this.';
comment on column research_corrections.field is
    'publisher, subject, rating, stance, prior_rating, target or prior_target.';
comment on column research_corrections.value is
    'A source''s slug, a symbol, a rating or a price. `none` says that the note gives none.';
comment on column research_corrections.marks is 'A note with one of these gets the publisher too.';
comment on column research_corrections.said_at is 'When it was said.';
comment on column research_corrections.withdrawn_at is
    'When it was withdrawn or replaced. Null while it stands.';
