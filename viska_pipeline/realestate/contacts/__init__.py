"""The people behind the leads: consent, opt-outs, do-not-call files and wrong numbers."""
