"""Random waves, compared with the load rules written out in plain Python."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.hop import hub, link, satellite
from support.warehouse import bag, day
from vaultflow.core.compile.vault import known_keys

row = st.tuples(
    st.sampled_from(["a", "A", " a", "b", "c", "ß", "SS"]),
    st.sampled_from([1, 2]),
    st.sampled_from(["home", "work", None]),
    st.sampled_from(["x", "X", "", None]),
    st.sampled_from([1, 2, None]),
)
waves = st.lists(st.lists(row, min_size=1, max_size=8), min_size=2, max_size=4)

QUERIES = {
    "hub": "SELECT id, load_date FROM hub_c",
    "link": "SELECT id, n, l.load_date FROM lnk l JOIN hub_c USING (c_hk) JOIN hub_n USING (n_hk)",
    "sat": "SELECT id, kind, v, w, s.load_date, load_end_date FROM sat s JOIN hub_c USING (c_hk)",
    "link_sat": """SELECT id, n, v, s.load_date, load_end_date FROM link_sat s
        JOIN lnk USING (lnk_hk) JOIN hub_c USING (c_hk) JOIN hub_n USING (n_hk)""",
    "status": "SELECT id, kind, record_status, s.load_date FROM sts s JOIN hub_c USING (c_hk)",
}


def versions(batches, grain, values):
    """Per grain and batch the greatest values win, and are kept if they differ from the last."""
    kept = {}
    for date, rows in batches:
        for key in {grain(row) for row in rows}:
            rivals = [values(row) for row in rows if grain(row) == key]
            winner = max(rivals, key=lambda found: [(v is not None, v) for v in found])
            history = kept.setdefault(key, [])
            if not history or history[-1][0] != winner:
                history.append((winner, date))
    return [
        (*key, *found, date, history[n + 1][1] if n + 1 < len(history) else None)
        for key, history in kept.items()
        for n, (found, date) in enumerate(history)
    ]


def expected_tables(batches):
    hubs, links, statuses, active, named = {}, {}, [], set(), []
    for date, rows in batches:
        for spelling in sorted(row[0] for row in rows):
            hubs.setdefault(spelling.strip().upper(), (spelling, date))
        rows = [(hubs[row[0].strip().upper()][0], *row[1:]) for row in rows]
        named.append((date, rows))
        links = {row[:2]: date for row in rows} | links
        present = {(row[0], row[2]) for row in rows}
        statuses += [(*key, "ACTIVE", date) for key in present]
        statuses += [(*key, "DELETED", date) for key in active - present]
        active = present
    return {
        "hub": bag(hubs.values()),
        "link": bag((*key, date) for key, date in links.items()),
        "sat": bag(versions(named, lambda row: (row[0], row[2]), lambda row: row[3:])),
        "link_sat": bag(versions(named, lambda row: row[:2], lambda row: row[3:4])),
        "status": bag(statuses),
    }


@pytest.mark.slow
def test_waves_in_turn_and_as_dated_batches_follow_the_rules(warehouse, monkeypatch):
    monkeypatch.setattr(known_keys, "SMALL_SHARE", 3)

    @given(waves, st.sampled_from([None, 0, 1, 2]), st.sampled_from([0, known_keys.LARGE_ROWS]))
    def follows(deliveries, cut, large_rows):
        monkeypatch.setattr(known_keys, "LARGE_ROWS", large_rows)
        warehouse.reset()
        warehouse.feed("f", ["id", "n:Integer", "kind", "v", "w:Integer", "at:Timestamp"])
        multi = {"drivingKey": "kind", "drivingKeySourceField": "kind"}
        multi |= {"statusTrackingEnabled": True, "statusTableName": "sts"}
        warehouse.model(
            "v.hdv",
            hub("hub_c", ["id"], ["f"]),
            hub("hub_n", ["n:Integer"], ["f"]),
            link("lnk", {"hub_c": {}, "hub_n": {}}, ["f"]),
            satellite("sat", "hub_c", "f", ["v", "w:Integer"], **multi),
            satellite("link_sat", "lnk", "f", ["v"]),
            config={"useLoadEndDate": True},
        )
        batches = [(day(number), rows) for number, rows in enumerate(deliveries, 1)]
        dated = {} if cut is None else {"timestamp": "at", "dated_snapshots": True}
        warehouse.options(feeds={"f": {"conflicts": "keep_one", **dated}})
        loads = [[batch] for batch in batches] if cut is None else [batches[:cut], batches]
        for load in filter(None, loads):
            warehouse.fill("f", [(*row, date) for date, rows in load for row in rows])
            warehouse.update("v.hdv", load[-1][0])
        assert warehouse.update("v.hdv", batches[-1][0]).counts.keys() <= {"read", "rejected"}
        stored = {name: warehouse.bag(query) for name, query in QUERIES.items()}
        assert stored == expected_tables(batches)

    follows()
