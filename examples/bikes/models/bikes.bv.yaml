vault: bikes.dv.yaml

tables:
  rider_history:
    kind: scd2
    hub: hub_rider
    inputs: sat_rider
    business_keys: stored

  trips_now:
    sql: |
      SELECT h.trip_id, s.rider_id, s.started_at, s.km
      FROM {{ ref('hub_trip') }} h
      JOIN (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY trip_hk ORDER BY load_date DESC) AS newest_first
        FROM {{ ref('sat_trip') }}
      ) s ON s.trip_hk = h.trip_hk AND s.newest_first = 1
