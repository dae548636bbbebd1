settings:
  load_cycle: {}

tables:
  hub_member: {kind: hub, keys: member_no, feeds: members}
  hub_original: {kind: linked, target: hub_member, hash_key: original_hk}
  hub_book: {kind: hub, keys: isbn, feeds: books}
  sat_member: {kind: satellite, parent: hub_member, feed: members, status: sts_member}
  sat_phone: {kind: satellite, parent: hub_member, feed: phones, driving_key: line}
  sat_book: {kind: satellite, parent: hub_book, feed: books}
  lnk_loan:
    kind: link
    hubs: [hub_member, hub_book]
    dependent_keys: loan_no
    feeds: loans
    orphan_policy: quarantine
  sat_loan: {kind: satellite, parent: lnk_loan, feed: loans}
  lnk_twin:
    kind: link
    hubs: [hub_original, hub_member]
    feeds:
      - {feed: twins, keys: {hub_original: {member_no: original_no}}}
  ref_genre: {kind: reference, keys: genre, attributes: [label], feeds: genres}
