"""Every way of building gives the rows of a plain Python reading of the same random history."""

from contextlib import nullcontext
from datetime import datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from support.business import END, START, Vault, pit, scd2
from support.warehouse import bag, day

KEYS = ["00a", "41b", "fEc"]
SATELLITES = ["sat_a", "sat_b"]
_DAYS = st.integers(1, 6).map(day)
_ROW = st.tuples(st.sampled_from(KEYS), _DAYS, _DAYS, st.sampled_from([None, "", "a", "B"]))
# A wave adds rows of any date, or only ones that are loaded after all before them.
_WAVE = st.tuples(st.booleans(), st.lists(_ROW, max_size=6), st.lists(_ROW, max_size=6))
WAVES = st.lists(_WAVE, min_size=2, max_size=3)
FEWER = settings(max_examples=max(settings().max_examples // 2, 1))


def states(vault, waves):
    """Fill the satellites wave by wave, and give their rows: key, load date, time and value."""
    rows = {name: [] for name in SATELLITES}
    for name in SATELLITES:
        vault.satellite(name, ["since:Timestamp", name[-1]])
    for number, (in_order, *added) in enumerate(waves):
        for name, new in zip(SATELLITES, added, strict=True):
            later = timedelta(days=6 * number * in_order)
            rows[name] += [(key, loaded + later, *rest) for key, loaded, *rest in new]
            vault.fill(name, rows[name])
        yield rows


def timeline(rows):
    def value(name, key, time):
        known = [r for r in rows[name] if r[0] == key and r[2] <= time]
        best = max(known, key=lambda r: (r[2], r[1], r[3] is not None, r[3] or ""), default=None)
        return best and best[3]

    for key in KEYS:
        versions = []
        events = {(r[2], name) for name in SATELLITES for r in rows[name] if r[0] == key}
        for time, name in sorted(events):
            state = [value(other, key, time) for other in SATELLITES]
            if not versions or versions[-1]["state"] != state:
                versions.append({"state": state, "from": time if versions else START, "of": set()})
            versions[-1]["last"] = time
            versions[-1]["of"].add(name)
        for version, following in zip(versions, [*versions[1:], {"from": END}], strict=False):
            sources = ", ".join(sorted(version["of"]))
            yield (
                key,
                *version["state"],
                sources,
                version["last"],
                version["from"],
                following["from"],
            )


@FEWER
@given(waves=WAVES)
def test_every_build_is_the_plain_timeline(warehouse, in_key_ranges, waves):
    def table(name, **mode):
        return scd2(
            name, SATELLITES, ["sat_a.a", "sat_b.b"], functionalTimestampField="since", **mode
        )

    warehouse.reset()
    names = ("whole", "by_key", "ranges", "parts", "files")
    warehouse.options(tables={name: {"conflicts": "keep_one"} for name in names})
    vault = Vault(warehouse)
    for rows in states(vault, waves):
        vault.build(table("whole"), table("by_key", buildMode="INCREMENTAL"))
        for name in ("whole", "by_key"):
            assert warehouse.bag(f"SELECT * FROM {name}") == bag(timeline(rows)), name
    with in_key_ranges():
        vault.build(table("ranges"))
    assert warehouse.bag("SELECT * FROM ranges") == bag(timeline(rows))
    for name, mode in (("parts", "TABLE_OUTPUT"), ("files", "STAGING_FILE")):
        vault.build(table(name, hashKeyPartitionCount=4), target_load_mode=mode)
        assert warehouse.bag(f"SELECT * FROM {name}") == bag(timeline(rows)), name


@FEWER
@given(waves=WAVES, growth=st.integers(0, 6), is_large=st.booleans())
def test_a_pit_is_the_plain_lookup_after_every_wave(
    warehouse, in_key_ranges, waves, growth, is_large
):
    warehouse.reset()
    vault = Vault(warehouse)
    for number, rows in enumerate(states(vault, waves)):
        keys, last = KEYS[: number + 1], 4 + number * growth
        vault.fill("hub_c", [(key, day(n + 1), key) for n, key in enumerate(keys)])
        with in_key_ranges() if is_large else nullcontext():
            vault.build(pit("pit", ["hub_c", *SATELLITES], "2024-01-02", day(last).date()))
        snapshots = [datetime(2024, 1, n, 23, 59, 59) for n in range(2, last + 1)]
        assert warehouse.bag("SELECT * FROM pit") == bag(
            (
                key,
                at,
                *(
                    max((r[1] for r in rows[s] if r[0] == key and r[1] <= at), default=None)
                    for s in SATELLITES
                ),
            )
            for key in keys
            for at in snapshots
        )
