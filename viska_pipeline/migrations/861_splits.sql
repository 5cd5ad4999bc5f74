alter table signal_listings add column is_split boolean not null default false;
comment on column signal_listings.is_split is
'Whether the contract was split between the statement before and the day of its mark.';
