source: {kind: csv, file: data/members.csv}
fields: {member_no: string(8), name: string(20), town: string(20)}
full_snapshot: true
