"""Fuzz the parsers of variables, date masks and number masks.

Needs atheris: python tools/fuzz.py -max_total_time=180
"""

import sys
from contextlib import suppress

import atheris
import pyarrow as pa

with atheris.instrument_imports(include=["vaultflow"]):
    from vaultflow.core.feeds.arrays import MaskError
    from vaultflow.core.feeds.dates import date_parser
    from vaultflow.core.feeds.numbers import number_parser
    from vaultflow.core.model.base import VaultflowError
    from vaultflow.core.model.feeds import Format
    from vaultflow.core.model.types import BIGINT, FLOAT, Family, SqlType
    from vaultflow.core.model.variables import Variables

WORDS = {
    "variables": ["${", "}", "%%", "$[", "]", ",", "41", "A", "B", "${A}", "${B}", "\n", "é"],
    "date mask": [*"yMdDHhmsSaEXZz'-/:. T", "yyyy", "MM", "dd", "MMM", "HH", "(", "\\"],
    "date": [*"0123456789-/:. TZ+", "2024", "12", "01", "9999", "0000", "Jan", "PM", "+02:00"],
    "number mask": [*"#0,.E%;¤'-() x\\", "#,##0", "0.00"],
    "number": [*"0123456789,.E%-+() x", "999999999999", "e308", "1,234"],
}
NUMBERS = [BIGINT, FLOAT, SqlType(Family.DECIMAL, 11, 2), SqlType(Family.DECIMAL, 38, 18)]


def one_input(data: bytes) -> None:
    """Any input either parses or is refused with one of the parsers' own errors."""
    given = atheris.FuzzedDataProvider(data)

    def text(kind: str) -> str:
        count = given.ConsumeIntInRange(0, 10)
        return "".join(given.PickValueInList(WORDS[kind]) for _ in range(count))

    choice = given.ConsumeIntInRange(0, 2)
    with suppress(VaultflowError, MaskError, ValueError):
        if choice == 0:
            Variables({name: text("variables") for name in "AB"}).expand(text("variables"))
        elif choice == 1:
            zone = given.PickValueInList([None, "Europe/Brussels"])
            spelled = Format(mask=text("date mask") or None, time_zone=zone)
            parse = date_parser(spelled, "UTC", counts_milliseconds=given.ConsumeBool())
            parse(pa.array([text("date")]))
        else:
            decimal, grouping = (given.PickValueInList([None, ".", ",", " "]) for _ in range(2))
            spelled = Format(mask=text("number mask") or None, decimal=decimal, grouping=grouping)
            number_parser(spelled, given.PickValueInList(NUMBERS))(pa.array([text("number")]))


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
