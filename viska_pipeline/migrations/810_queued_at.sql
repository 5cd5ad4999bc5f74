ALTER TABLE outbox ADD COLUMN queued_at timestamptz;
ALTER TABLE outbox ALTER COLUMN queued_at SET DEFAULT now();
COMMENT ON COLUMN outbox.queued_at IS
    'The machine''s time when it was added. A due_at after this one was meant to be later.';
