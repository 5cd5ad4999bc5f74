"""The tables behind work that many steps share, for their `reads` and `writes`."""

# Changing a lead or a contact: it is judged again, and a trigger queues it for scoring.
JUDGING_READS = ("leads", "lead_phones", "lead_emails", "lead_criteria", "suppressions", "consents")
JUDGING_WRITES = ("leads", "lead_moves", "score_backlog")

# Asking the verdict on who may be contacted.
VERDICT_READS = (
    *("leads", "lead_phones", "lead_emails", "suppressions", "consents", "call_plans"),
    *("dnc_scrubs", "dnc_registry", "contacts", "opt_outs", "messages", "stage"),
)

# Landing what a vendor or a filing said of a lead, as one more row of it.
MERGING_READS = (
    *JUDGING_READS,
    "lead_imports",
    "lead_rows",
    "lead_aliases",
    "forgotten_houses",
    "lead_repairs",
)
MERGING_WRITES = (*JUDGING_WRITES, "lead_imports", "lead_rows", "lead_phones", "lead_emails")

# Barring a contact, which ends what was planned for them.
SILENCING_WRITES = ("suppressions", "contacts", "outbound_sequences")

# Scoring the leads that are queued.
SCORING_WRITES = ("lead_scores", "lead_list_ranks", "score_backlog")
SCORING_READS = (
    *("leads", "lead_phones", "lis_pendens", "county_buy_box", "scoring_boxes", "scoring_weights"),
    *SCORING_WRITES,
)
