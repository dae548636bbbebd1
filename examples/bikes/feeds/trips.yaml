description: The trips that have ended.
source: {kind: csv, file: data/trips.csv}
fields:
  trip_id: string
  rider_id: string
  from_station_code: string
  to_station_code: string
  started_at: {type: timestamp, description: When the bike left its station.}
  km: {type: 'decimal(6,2)', description: The distance in kilometres.}
