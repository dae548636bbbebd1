"""How often the verdict finds a planted accident, and how often it flags a sound night.

PYTHONPATH=tests .venv/bin/python tools/verdict_rates.py [FIRST_SEED [SEEDS]]
"""

import sys
from collections import Counter

from support.months import ACCIDENTS, RHYTHMS, as_result, deliveries, judged


def measure(label: str, seeds: range, shops: int = 1, **shape: object) -> None:
    """Only the first shop has accidents."""
    found, sound, flagged, good_months = Counter[str](), 0, 0, 0
    for seed in seeds:
        own = deliveries(seed, **shape)
        sound_shop = shape | {"planted": 0, "first": own[0].date}
        others = [deliveries(f"{seed}/{number}", **sound_shop) for number in range(1, shops)]
        concerns = judged([as_result(*night) for night in zip(own, *others, strict=True)])
        flags = [night.accident for night, said in zip(own, concerns, strict=True) if said]
        found.update(filter(None, flags))
        sound += len(own) - len(ACCIDENTS)
        flagged += flags.count(None)
        good_months += set(ACCIDENTS) <= set(flags) and flags.count(None) <= 1
    missed = ", ".join(f"{len(seeds) - found[a]} {a}" for a in ACCIDENTS if found[a] < len(seeds))
    shares = (
        found.total() / len(ACCIDENTS) / len(seeds),
        flagged / sound,
        good_months / len(seeds),
    )
    print(f"| {label} | {' | '.join(f'{own:.1%}' for own in shares)} | {missed} |", flush=True)


def main(first: int = 2000, count: int = 200) -> None:
    seeds = range(first, first + count)
    print("| Nights | Accidents found | Sound nights flagged | Months that pass | Missed |")
    for rhythm in RHYTHMS:
        measure(f"Rhythm: {rhythm}", seeds, rhythm=rhythm)
    for noise in (0.3, 0.6):
        measure(f"Noise of {noise:.0%} a night", seeds, noise=noise)
    measure("Growth of 3% a night", seeds, growth=0.03)
    measure("500 tables of 250 feeds", seeds[: max(count // 40, 1)], shops=125)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
