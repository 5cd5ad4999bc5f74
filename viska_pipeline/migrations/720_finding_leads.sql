-- One index serves the search and the filters. It is on the scores, so an import never waits for it.

drop index lead_scores_words;
create index lead_scores_words on lead_scores using gin (words);
create index lead_scores_rank on lead_scores (rank_key) include (lead_id);
create index leads_created on leads using brin (created_at) with (autosummarize = on);
comment on column lead_scores.words is
'What a lead is found by: its words, and tags such as =county:Hays or =ends:0101 for a phone.';

insert into score_backlog select array_agg(lead_id) from lead_scores having count(*) > 0;

create table lead_notes (
    note_id bigint generated always as identity primary key,
    lead_id bigint not null references leads,
    body text not null,
    written_at timestamptz not null
);
create index lead_notes_lead on lead_notes (lead_id, note_id);
comment on table lead_notes is 'One row per note that the operator wrote on a lead.';
comment on column lead_notes.body is 'As it was typed.';

create table lead_views (name text primary key, query text not null);
comment on table lead_views is 'One row per saved view of the Leads page.';
comment on column lead_views.query is 'Its filters and order, as in a URL. It never holds a search.';
