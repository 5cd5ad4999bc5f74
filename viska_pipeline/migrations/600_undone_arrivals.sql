ALTER TABLE inbox
DROP CONSTRAINT inbox_status_check,
ADD CONSTRAINT inbox_status_check
CHECK (status IN ('pending', 'done', 'duplicate', 'skipped', 'parked', 'dismissed', 'undone'));
