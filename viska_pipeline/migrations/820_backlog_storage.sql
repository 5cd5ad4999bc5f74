-- An import notes thousands of ids at a time, which are soon deleted and not worth compressing.
alter table score_backlog alter column lead_ids set storage external;
alter table progress_backlog alter column lead_ids set storage external;
