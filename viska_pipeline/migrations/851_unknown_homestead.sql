alter table roll_owners alter column homestead drop not null;
comment on column roll_owners.homestead is
'Null where the district''s file gives no exemptions and the mail goes to a PO box.';
