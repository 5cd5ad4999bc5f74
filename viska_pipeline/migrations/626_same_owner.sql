-- Ties an owner's houses together when they share no phone or email.
create function owner_key(first_name text, last_name text, name text, line text, zip text)
returns text language sql immutable parallel safe
return lower(coalesce(first_name || ' ' || last_name, name) collate "C")
    || '|' || left(zip, 5) || '|' || split_part(line, ' ', 1);

-- Of a hash, which costs an import less than the text would.
create index leads_owner on leads (hashtext(owner_key(
    owner_first_name, owner_last_name, owner_name, coalesce(mailing_address, address),
    case when mailing_address is null then zip else mailing_zip end
) collate "C"));
create index leads_no_mail on leads (lead_id) where do_not_mail;
create index lead_phones_cleared on lead_phones (scrub_date) where scrub_date is not null;
create index lead_phones_consented on lead_phones (consent_at) where consent_at is not null;
create index dnc_scrubs_dates on dnc_scrubs (scrub_date);
create index dnc_scrubs_areas on dnc_scrubs (covers) where length(covers) <= 5;
create index messages_declined on messages (contact_id) where handling = 'declined';
create index suppressions_opt_outs on suppressions (created_at) where kind = 'opt_out';

alter table call_outcomes
drop constraint call_outcomes_outcome_check,
add constraint call_outcomes_outcome_check check (outcome in (
    'no_answer', 'wrong_number', 'not_interested', 'do_not_contact', 'call_back', 'appointment',
    'offer', 'contract', 'closed'
));
