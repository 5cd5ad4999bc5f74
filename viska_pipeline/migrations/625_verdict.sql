-- With the source in the key, an opt-out never waits for an import that marks the same number.
alter table suppressions
drop constraint suppressions_pkey,
add primary key (contact, kind, source),
drop constraint suppressions_kind_check,
add constraint suppressions_kind_check
check (kind in ('opt_out', 'wrong_number', 'internal', 'litigator', 'bounce', 'dnc', 'held'));
comment on column suppressions.kind is
'Why. Only held is temporary: a doubtful refusal, until the operator decides.';
