source: {kind: csv, file: data/stations.csv}
fields: [station_code, name, district]
