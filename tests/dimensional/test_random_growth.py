"""A fact in the write mode grow, whose complete source grows while its members arrive late."""

from dimensional.stars import MODEL, dimension, fact, role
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
