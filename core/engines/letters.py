"""The Unicode rules of letter case that engines leave out, since they map letter to letter."""

LONGER_CAPITALS = {c: c.upper() for c in map(chr, range(0x80, 0xFB18)) if len(c.upper()) > 1}
DOTTED_I = "İ"

_CASED, _IGNORABLE = r"\p{Lu}\p{Ll}\p{Lt}", r"\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:’·"
# A capital sigma that ends a word, between the two groups.
FINAL_SIGMA = f"([{_CASED}][{_IGNORABLE}]*)Σ([{_IGNORABLE}]*(?:$|[^{_CASED}{_IGNORABLE}]))"
