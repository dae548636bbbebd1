# vaultflow draft 37158330fddb176d
# DECIDE: Left out of satellite 'sat_phone', since it has several rows for each member: phone.
# DECIDE: Check the grain of fact 'fact_loan' (one row per row of lnk_loan, with its latest
# values), and that these add up: days.
# DECIDE: Left out of satellite 'sat_loan', since a fact holds only keys and measures: lent.
# DECIDE: Give bridge 'bridge_twin' a weight if measures are to be shared over it.
# DECIDE: reference table 'ref_genre' is left out; add a dimension for it if needed.

settings:
  target: Vault

tables:
  dim_member:
    kind: dimension
    table_name: d_member
    source: |-
      SELECT h.member_hk,
             h.member_no,
             s1.name,
             s1.town
      FROM hub_member h
      LEFT JOIN (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY member_hk ORDER BY load_date DESC) AS newest_first
        FROM sat_member
      ) s1 ON s1.member_hk = h.member_hk AND s1.newest_first = 1
      WHERE h.member_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000')
    natural_keys: member_no
    attributes: {name: version, town: version}
    scd: type2
    surrogate: source
    surrogate_column: member_hk
    surrogate_field: member_hk

  dim_book:
    kind: dimension
    table_name: d_book
    source: |-
      SELECT h.book_hk,
             h.isbn,
             s1.title,
             s1.genre
      FROM hub_book h
      LEFT JOIN (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY book_hk ORDER BY load_date DESC) AS newest_first
        FROM sat_book
      ) s1 ON s1.book_hk = h.book_hk AND s1.newest_first = 1
      WHERE h.book_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000')
    natural_keys: isbn
    attributes: {title: version, genre: version}
    scd: type2
    surrogate: source
    surrogate_column: book_hk
    surrogate_field: book_hk

  fact_loan:
    kind: fact
    table_name: f_loan
    source: |-
      SELECT CASE WHEN p.member_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000') THEN p.member_hk ELSE '?' END AS member_hk,
             CASE WHEN p.book_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000') THEN p.book_hk ELSE '?' END AS book_hk,
             p.loan_no,
             s.days,
             s.load_date
      FROM lnk_loan p
      JOIN (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY loan_hk ORDER BY load_date DESC) AS newest_first
        FROM sat_loan
      ) s ON s.loan_hk = p.loan_hk AND s.newest_first = 1
      WHERE p.loan_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000')
    write_mode: replace
    grain: One row per row of lnk_loan, with its latest values
    lookup_date_field: LOAD_DATE
    roles:
    - dimension: dim_member
      field: member_hk
      lookup: false
    - {dimension: dim_book, field: book_hk, lookup: false}
    degenerates: loan_no
    measures: days

  bridge_twin:
    kind: bridge
    source: |-
      SELECT CASE WHEN p.original_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000') THEN p.original_hk ELSE '?' END AS original_key,
             CASE WHEN p.member_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000') THEN p.member_hk ELSE '?' END AS member_key
      FROM lnk_twin p
      WHERE p.twin_hk NOT IN ('0000000000000000000000000000000000000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000')
    write_mode: replace
    keys:
    - {dimension: dim_member, column: original_key}
    - dim_member
