-- A person may be marked at one place under two surnames.
alter table forgotten_houses drop constraint forgotten_houses_pkey,
add column kind text not null default 'house' check (kind in ('house', 'stem', 'named')),
add column door integer;
comment on column forgotten_houses.kind is
'house: their own. stem: that street line without its suffix. named: counts only beside their name.';
comment on column forgotten_houses.door is
'A few bits of a hash of the house number, by which an import passes over most rows unhashed.';


alter table forgotten_houses add column cleared_to bigint not null default 0;
comment on column forgotten_houses.cleared_to is
'The last arrival whose stored copy has been searched for this owner.';
