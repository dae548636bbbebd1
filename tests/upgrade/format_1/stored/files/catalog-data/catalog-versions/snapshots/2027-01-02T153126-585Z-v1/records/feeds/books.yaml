source: {kind: csv, file: data/books.csv}
fields: {isbn: string(8), title: string(20), genre: string(8)}
