CREATE TABLE doubts (
    doubt_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL UNIQUE,
    contact_id bigint NOT NULL REFERENCES contacts,
    phone text COLLATE "C",
    email text COLLATE "C",
    source text NOT NULL,
    words text NOT NULL,
    message_id bigint REFERENCES messages,
    firm boolean NOT NULL,
    raised_at timestamptz NOT NULL,
    decision text CHECK (decision IN ('stop', 'wrong', 'no', 'clear')),
    decided_by text,
    decided_at timestamptz
);
CREATE INDEX doubts_contact ON doubts (contact_id);
CREATE INDEX doubts_undecided ON doubts (doubt_id) WHERE decision IS NULL;
COMMENT ON TABLE doubts IS 'One row per reply, or remark on a call, that held its speaker.';
COMMENT ON COLUMN doubts.key IS 'What was said where, so that it is doubted once.';
COMMENT ON COLUMN doubts.phone IS 'The number that was held.';
COMMENT ON COLUMN doubts.email IS 'The address that was held.';
COMMENT ON COLUMN doubts.source IS 'Such as: their sms, their email, a call.';
COMMENT ON COLUMN doubts.words IS 'What they said.';
COMMENT ON COLUMN doubts.firm IS 'Only the operator can clear it. Otherwise the model may.';
COMMENT ON COLUMN doubts.decision IS
'stop: an opt-out. wrong: a wrong number. no: not interested. clear: no refusal. Null: undecided.';
COMMENT ON COLUMN doubts.decided_by IS 'The operator and where, the model, or the rules.';
