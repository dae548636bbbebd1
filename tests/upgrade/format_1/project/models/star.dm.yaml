tables:
  dim_reader:
    kind: dimension
    source: SELECT * FROM members_now
    natural_keys: member_no
    attributes: {name: overwrite, town: version}
    surrogate_column: member_key

  dim_title: {kind: dimension, source: {kind: record, record: books}, natural_keys: isbn, attributes: [title]}

  dim_day:
    kind: dimension
    source: {kind: calendar, start: 2024-01-01, end: 2024-01-03}
    natural_keys: date_key
    attributes: [year]

  dim_lent_day: {kind: dimension_alias, target: dim_day}

  dim_term: {kind: junk_dimension, source: {fact: fact_lending}, fields: days, surrogate_column: term_key}

  dim_length: {kind: range_dimension, bands: [{label: short, upper: 10}, {label: long, lower: 10}]}

  fact_lending:
    kind: fact
    grain: One loan
    source: SELECT * FROM loans_now
    lookup_date_field: lent
    roles:
      - &member {dimension: dim_reader, column: member_key}
      - &day {dimension: dim_lent_day, column: day_key, field: lent, date_key: true}
    degenerates: loan_no
    junk_roles: [{dimension: dim_term, column: term_key}]
    range_roles: [{dimension: dim_length, column: length_band, field: days}]
    measures: days

  fact_delivered:
    kind: fact
    grain: One loan, as it was delivered
    source: {kind: record, record: loans}
    write_mode: append
    roles: [*day]
    degenerates: loan_no
    measures: days

  fact_visit:
    kind: factless_fact
    grain: One loan
    source: SELECT * FROM loans_now WHERE lent >= '${DM_LOAD_FROM}'
    strategy: {kind: incremental, baseline_column: lent}
    write_mode: merge
    merge_key: loan_no
    roles: [*day]
    degenerates: [loan_no, lent]

  fact_daily:
    kind: periodic_snapshot
    grain: One day
    source: SELECT lent, COUNT(*) AS loans FROM loans_now GROUP BY lent
    snapshot_date: lent
    roles: [*day]
    measures: loans

  fact_progress:
    kind: accumulating_snapshot
    grain: One loan
    source: SELECT * FROM loans_now
    grain_keys: loan_no
    roles: [*day]
    measures: days

  fact_total:
    kind: aggregate_fact
    base: fact_lending
    grain: One member
    source: SELECT member_no, MAX(days) AS days FROM loans_now GROUP BY member_no
    write_mode: replace
    roles: [*member]
    measures: days

  bridge_reading:
    kind: bridge
    source: SELECT DISTINCT f.member_key, l.isbn FROM fact_lending f JOIN loans_now l ON l.loan_no = f.loan_no
    keys: [*member, {dimension: dim_title, column: isbn}]
