source: {kind: csv, file: data/genres.csv}
fields: {genre: string(8), label: string(20)}
