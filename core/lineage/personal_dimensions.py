"""The personal columns of a dimension that its policies fill from another row than the key.

An account that passes from Ann to Bob has Bob's key, and Ann as its previous name. Clearing by
that key would miss Ann's name when she is erased, and take it when Bob is.
"""

from vaultflow.core.compile.erasure import Holder
from vaultflow.core.lineage.personal_feeds import Personal
from vaultflow.core.model.dimensional.tables import Dimension, Policy


def untie_parted(personal: Personal, dimension: Dimension) -> None:
    """Leaves each column only the keys that stay with its values."""
    natural, attributes = set(map(str.lower, dimension.natural_keys)), dimension.attributes
    previous = {own.previous_column.lower() for own in attributes if own.previous_column}
    punched = {own.name.lower() for own in attributes if own.policy is Policy.PUNCH_THROUGH}

    def stays_with(name: str, holder: Holder) -> bool:
        changing = set(holder.columns) - natural
        if name in previous:
            return not changing
        is_alike = ((own in punched) == (name in punched) for own in changing)
        return not dimension.is_versioned or all(is_alike)

    for name, holders in personal.columns.items():
        sure = tuple(own for own in holders if stays_with(name, own))
        # One sure key for each role will do. One without a role is the row's own person.
        if not all(any(not s.roles or s.roles >= own.roles for s in sure) for own in holders):
            personal.parted.add(name)
            sure = ()
        personal.columns[name] = sure
    # Nor is a previous key that of the row's person.
    personal.holders = [own for own in personal.holders if previous.isdisjoint(own.columns)]
