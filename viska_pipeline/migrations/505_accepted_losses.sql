CREATE TABLE accepted_losses (
    table_name text NOT NULL,
    finding text NOT NULL,
    note text NOT NULL,
    accepted_at timestamptz NOT NULL,
    PRIMARY KEY (table_name, finding)
);
COMMENT ON TABLE accepted_losses IS 'One row per loss of rows that the operator accepted.';
COMMENT ON COLUMN accepted_losses.table_name IS 'The table whose rows_landed gate failed.';
COMMENT ON COLUMN accepted_losses.finding IS 'What the gate said. It passes while it says just this.';
COMMENT ON COLUMN accepted_losses.note IS 'What happened to the rows, in the operator''s words.';
COMMENT ON COLUMN accepted_losses.accepted_at IS 'When it was accepted.';

CREATE INDEX inbox_by_name ON inbox (kind, md5(name)) WHERE blob IS NOT NULL;
