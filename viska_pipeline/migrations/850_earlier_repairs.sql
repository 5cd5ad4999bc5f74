-- A row's key needs its cells read, so the next import of leads gives these theirs.
insert into lead_repairs
select 'unread:' || lead_id, lead_id from (
    select lead_id from lead_rows inner join lead_imports using (import_id)
    where starts_with(source, 'the operator''s correction') and said is null
        and coalesce(notes, '') !~ '^filing [0-9]'
    union
    select lead_id from leads where starts_with(hold_reason, 'set aside by the operator')
) as repaired
on conflict do nothing;
