-- Release 0.1.0 showed the operator what might be an opt-out, and left the person on every list.
-- Those whose conversation is still the operator's, and who have not written since, are held now.
INSERT INTO doubts (key, contact_id, phone, email, source, words, message_id, firm, raised_at)
SELECT 'message:' || message_id, contact_id, phone, email, 'their ' || channel, left(body, 2000),
    message_id, true, occurred_at
FROM messages AS m JOIN contacts USING (contact_id)
WHERE handling = 'escalated' AND taken_over_at IS NOT NULL
  AND reason ~ '^(it may be an opt-out|they are angry|a legal threat)'
  AND NOT EXISTS (SELECT FROM opt_outs WHERE contact_id = m.contact_id)
  AND NOT EXISTS (
    SELECT FROM messages
    WHERE contact_id = m.contact_id AND author = 'contact' AND message_id > m.message_id
  )
ORDER BY message_id;

INSERT INTO suppressions (contact, kind, source, created_at)
SELECT handle, 'held', source, raised_at FROM doubts, unnest(ARRAY[phone, email]) AS handle
WHERE handle IS NOT NULL
ON CONFLICT DO NOTHING;


INSERT INTO outbox (channel, key, subject, payload, due_at, next_at, expires_at)
SELECT 'crm-hold', 'dnd:' || contact_id || ':upgrade', 'contact:' || contact_id,
    jsonb_build_object('contact_id', contact_id), now(), now(), now() + interval '30 days'
FROM doubts
ON CONFLICT DO NOTHING;
