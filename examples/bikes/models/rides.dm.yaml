tables:
  dim_rider:
    kind: dimension
    description: The riders, with a version for each change of name or plan.
    source: SELECT rider_id, name, plan, valid_from FROM rider_history
    natural_keys: rider_id
    attributes: {name: version, plan: version}
    surrogate_column: rider_key
    effective_field: valid_from

  dim_date:
    kind: dimension
    source: {kind: calendar, start: 2025-01-01, end: 2025-12-31}
    natural_keys: date_key
    attributes: [full_date, month_name, year]

  fact_trip:
    kind: fact
    description: Each trip, with the rider as they were when it started.
    grain: One trip
    source: SELECT * FROM trips_now
    write_mode: replace
    lookup_date_field: started_at
    roles:
      - dim_rider
      - {dimension: dim_date, field: started_at, date_key: true}
    degenerates: trip_id
    measures: km
