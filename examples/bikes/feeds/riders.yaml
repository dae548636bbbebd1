description: Everyone who has an account, as the app exports them.
source: {kind: csv, file: data/riders.csv}
fields:
  rider_id: {source_name: id, description: The rider's account number.}
  name: string
  plan: {description: The subscription that the rider pays for.}
