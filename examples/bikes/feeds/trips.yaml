source: {kind: csv, file: data/trips.csv}
fields:
  trip_id: string
  rider_id: string
  from_station_code: string
  to_station_code: string
  started_at: timestamp
  km: decimal(6,2)
