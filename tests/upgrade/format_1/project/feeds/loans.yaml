source: {kind: csv, file: data/loans.csv}
fields: {loan_no: string(8), member_no: string(8), isbn: string(8), lent: timestamp, days: integer}
