vault: raw.dv.yaml

settings:
  load_cycle: {}

tables:
  ids:
    kind: identity_map
    hub: hub_member
    link: lnk_twin
    master_column: original_hk
    duplicate_column: member_hk

  member_history: {kind: scd2, inputs: sat_member, incremental: true, business_keys: stored}

  person_history: {kind: scd2, inputs: sat_member, identity_map: ids}

  mobiles:
    kind: source_query
    sql: SELECT member_hk, load_date, phone FROM sat_phone WHERE line = 'mobile'
    hash_key: member_hk
    timestamp: load_date
    columns: {member_hk: {}, load_date: {type: timestamp}, phone: {}}

  periods:
    kind: source_calendar
    windows: [{source_id: desk, start: 2024-01-01}]

  contact_history:
    kind: scd2
    inputs: [{name: sat_member, source_id: desk}, {name: mobiles, source_id: desk}]
    calendar: periods
    business_keys: stored
    mappings:
      - {input: sat_member, field: town, column: reach, rank: 1}
      - {input: mobiles, field: phone, column: reach, rank: 2}

  pit_member: {kind: pit, hub: hub_member, inputs: sat_member, start: 2024-01-02, end: 2024-01-03}

  brg_loan: {kind: bridge, tables: lnk_loan}

  loans_now:
    materialization: table
    sql: |
      SELECT l.loan_no, m.member_no, b.isbn, s.lent, s.days
      FROM {{ ref('lnk_loan') }} l
      JOIN {{ ref('hub_member') }} m ON m.member_hk = l.member_hk
      JOIN {{ ref('hub_book') }} b ON b.book_hk = l.book_hk
      JOIN {{ ref('sat_loan') }} s ON s.loan_hk = l.loan_hk

  members_now:
    sql: |
      SELECT member_no, name, town FROM {{ ref('member_history') }}
      WHERE valid_to > TIMESTAMP '9000-01-01 00:00:00' AND member_no <> ''
