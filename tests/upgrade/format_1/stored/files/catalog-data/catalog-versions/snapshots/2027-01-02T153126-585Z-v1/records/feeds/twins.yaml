source: {kind: csv, file: data/twins.csv}
fields: {original_no: string(8), member_no: string(8)}
