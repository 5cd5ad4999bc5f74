alter table lead_rows add column said text, add column contested text collate "C";
create index lead_rows_contested on lead_rows (contested) where contested is not null;
comment on column lead_rows.said is
'What the row alone says, as JSON, from which its lead can be worked out again. Null before 0.2.0.';
comment on column lead_rows.contested is
'The row''s street key where its lead''s may differ: another lead kept it, or it lacks a suffix.';

alter table lead_imports add column undone_at timestamptz;
comment on column lead_imports.undone_at is
'When it was taken back. It keeps only the rows of leads that had been worked on.';

alter table leads add column pinned text [], add column orphaned boolean;
comment on column leads.pinned is 'The columns that a person edited, which no list overwrites.';
comment on column leads.orphaned is 'Only undone imports named it. Their word goes when another does.';

alter table lead_aliases add column displaced jsonb;
create index lead_aliases_lead on lead_aliases (lead_id);
comment on column lead_aliases.displaced is
'By table, each row for which the joined lead had no room, such as a second plan for its next call.';

create table lead_repairs (
    row_key text collate "C" primary key,
    lead_id bigint not null references leads,
    joined boolean not null default false
);
create index lead_repairs_lead on lead_repairs (lead_id);
comment on table lead_repairs is
'One row per list row that a person repaired, split off or set aside, for when it comes again.';
comment on column lead_repairs.row_key is 'A hash of its place and owner, or of its cells if broken.';
comment on column lead_repairs.lead_id is 'The lead that such a row goes to, whatever its address.';
comment on column lead_repairs.joined is 'Its own lead was joined to this one, so it only fills gaps.';
