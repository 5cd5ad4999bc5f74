version: 2

# Both are views, so that a correction shows on a holding's page at once, with no run.
models:
  - name: rating_history
    description: One row per rating or target that a note gives an instrument in its own voice.
    config:
      materialized: view
      meta: {group: signals}
    columns:
      - name: is_broker
        description: False for a newsletter, which joins no consensus.
      - name: call_date
        description: The day on which the note was published.
      - name: signal_id
        description: Its quote, in signal_views.
      - name: prior_offset
        description: Where the note gives the earlier value, in characters of its body.
      - name: stance
        description: "Of the rating: 1 for the shares, -1 against, 0 neither."
      - name: target
        description: In units of currency. Pence are stated as pounds.
      - name: currency
        description: A code; $ or ¥ if the book does not settle which; empty if the note gives none.
      - name: share_class
        description: Which share the target is for. It is ordinary, receipt or unknown.
      - name: is_latest
        description: The source's latest rating, or its latest target in this currency and class.

  - name: consensus
    description: One row per instrument, currency and share class, with the brokers' targets.
    config:
      materialized: view
      meta: {group: signals}
    columns:
      - name: brokers
        description: Those whose latest target is within 180 days of the newest one.
      - name: mark
        description: The latest price in the book of the share with this currency and class.
      - name: upside
        description: The median target over the mark, less 1. Null past a factor of three.
