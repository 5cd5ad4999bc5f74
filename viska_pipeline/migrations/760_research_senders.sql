create table research_senders (
    sender text primary key,
    publisher text,
    named_at timestamptz not null
);
comment on table research_senders is 'One row per sender whose mail is research in itself.';
comment on column research_senders.sender is 'An address, or @ and a domain, in lower case.';
comment on column research_senders.publisher is
    'What the manager calls its house. Null to go by its domain.';
comment on column research_senders.named_at is 'When it was first taken in.';

create index inbox_skipped_mail on inbox (id) where kind = 'email' and status = 'skipped';

-- Mail that was skipped for being no Substack post is read again, for its PDFs and its sender.
update inbox set status = 'pending', attempts = 0, meta = meta || '{"skipped_before": true}'
where kind = 'email' and status = 'skipped' and blob is not null and rows ? 'not_a_post';

create index inbox_research_files on inbox (blob) where kind in ('pdf', 'email');
