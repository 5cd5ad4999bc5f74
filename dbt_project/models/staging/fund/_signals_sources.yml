version: 2

sources:
  - name: signals
    schema: public
    tables:
      - name: okf_parcels
      - name: signal_views
      - name: signal_calls
      - name: signal_listings
