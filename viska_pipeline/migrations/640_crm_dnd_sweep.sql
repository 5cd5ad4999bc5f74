COMMENT ON TABLE crm_sweeps IS 'One row per channel, and one for DND: how far the CRM has been swept.';
COMMENT ON COLUMN crm_sweeps.missed IS 'Replies, or for dnd opt-outs, that no webhook had brought.';
