create table table_marks (
    name text primary key,
    row_count bigint not null,
    seen pg_snapshot not null
);
comment on table table_marks is 'One row per asset: how its table stood when last materialised.';
comment on column table_marks.name is 'The table or view, with its schema unless that is public.';
comment on column table_marks.row_count is 'How many rows it had.';
comment on column table_marks.seen is 'The transactions that had committed. Rows of any other are new.';
