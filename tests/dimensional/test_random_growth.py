"""A fact in the write mode grow, whose complete source grows while its members arrive late."""

from dimensional.stars import MODEL, dimension, fact, month, role
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support.warehouse import bag

members = st.integers(1, 4)
sales = st.lists(st.tuples(members, members, members), max_size=8)
arrivals = st.lists(members, min_size=1, max_size=2)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(waves=st.lists(st.tuples(sales, arrivals), min_size=3, max_size=3))
@example(waves=[([(1, 2, 2), (2, 1, 2), (2, 2, 2), (1, 1, 2), (2, 2, 1)], [1]), ([], [2])])
def test_it_always_equals_its_source(warehouse, waves):
    warehouse.reset()
    warehouse.execute("CREATE TABLE src_x (a INT, b INT, c INT)", "CREATE TABLE src_y (id INT)")
    roles = [role("d_y", f"{name}_key", name) for name in "abc"]
    warehouse.model(
        MODEL, fact("f_x", roles, kind="FACTLESS_FACT"), dimension("d_y", ["id"], scdType="TYPE2")
    )
    delivered, known = [], set()
    for new, arrived in waves:
        delivered += new
        known.update(arrived)
        warehouse.fill("src_x", delivered)
        warehouse.fill("src_y", [(member,) for member in arrived])
        warehouse.update(MODEL)
        joins = " ".join(f"JOIN d_y {name} ON {name}.dim_key = {name}_key" for name in "abc")
        expected = ([member if member in known else None for member in row] for row in delivered)
        assert warehouse.bag(f"SELECT a.id, b.id, c.id FROM f_x {joins}") == bag(expected)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(waves=st.lists(st.tuples(sales, arrivals), min_size=3, max_size=3))
@example(waves=[([(1, 2, 1), (1, 3, 2)], [1]), ([(1, 2, 3), (1, 1, 1)], [1]), ([], [1, 2])])
def test_each_role_keeps_the_first_version_that_it_found(warehouse, waves):
    warehouse.reset()
    warehouse.execute(
        "CREATE TABLE src_x (a INT, b INT, n INT)", "CREATE TABLE src_y (id INT, wave INT)"
    )
    roles = [role("d_y", f"{name}_key", name) for name in "ab"]
    warehouse.model(
        MODEL, fact("f_x", roles, ["n"]), dimension("d_y", ["id"], attributes={"wave": "TYPE2"})
    )
    delivered, open_versions, found = [], {}, {}
    for wave, (new, arrived) in enumerate(waves):
        delivered += [(a, b, wave * 10 + n) for n, (a, b, _) in enumerate(new)]
        open_versions |= dict.fromkeys(arrived, wave)
        warehouse.fill("src_x", delivered)
        warehouse.fill("src_y", open_versions.items())
        warehouse.update(MODEL, month(wave + 1))
        for *named, n in delivered:
            for member in open_versions.keys() & named:
                found.setdefault((n, member), open_versions[member])
        joins = " ".join(f"JOIN d_y {name} ON {name}.dim_key = {name}_key" for name in "ab")
        expected = ((n, found.get((n, a)), found.get((n, b))) for a, b, n in delivered)
        assert warehouse.bag(f"SELECT n, a.wave, b.wave FROM f_x {joins}") == bag(expected)
