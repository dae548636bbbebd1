source: {kind: csv, file: data/riders.csv}
fields:
  rider_id: {source_name: id}
  name: string
  plan: string
