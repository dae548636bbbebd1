source: {kind: csv, folder: data/vans}
incremental: files
timestamp: changed_at
operation: {field: op, delete: [D]}
fields:
  op: string
  changed_at: timestamp
  van_no: string
  colour: string
  depot: string
tests:
  - not_null: [van_no, depot]
  - pattern: {field: van_no, regex: 'V\d+'}
