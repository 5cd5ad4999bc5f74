alter table table_marks add column basis text;
comment on column table_marks.basis is 'For a derived table, a digest of all that decided its last good daily build.';
