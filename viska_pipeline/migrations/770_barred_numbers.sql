-- The call list looks up every recent enquirer among the numbers that are barred.
create index lead_phones_unusable on lead_phones (phone) include (lead_id)
    where unusable is not null;
