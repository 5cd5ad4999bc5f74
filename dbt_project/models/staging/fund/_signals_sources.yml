version: 2

sources:
  - name: signals
    schema: public
    tables:
      - name: okf_parcels
      - name: signal_views
      - name: signal_calls
      - name: signal_listings
  - name: book
    schema: trading
    tables:
      - name: corporate_actions
