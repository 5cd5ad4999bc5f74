alter table call_outcomes add column withdrawn_reason text;
comment on column call_outcomes.withdrawn_at is
'When the operator took it back, or its booking was cancelled.';
comment on column call_outcomes.withdrawn_reason is 'Why the operator took it back.';

-- A bar that only the operator's key vouches for can be taken back. Where the person has written
-- or was recorded, they may have said it themselves.
update suppressions as s set source = 'the outcome of a call'
where s.source = 'a call' and s.kind in ('wrong_number', 'dnc')
and (s.contact, s.created_at) in (
    select phone, occurred_at from call_outcomes where outcome = 'wrong_number'
)
and not exists (
    select from contacts as c where c.phone = s.contact and (
        exists (select from messages where contact_id = c.contact_id and author = 'contact')
        or exists (
            select from stage join call_transcripts using (stage_id) where contact_id = c.contact_id
        )
    )
);
