source: {kind: csv, file: data/phones.csv}
fields: {member_no: string(8), line: string(8), phone: string(20)}
