"""A vault whose shape follows from a seed, so that no timing is of a shape that was tuned for."""

import json
import math
import random
from dataclasses import dataclass
from typing import Self

from workload import business_key, business_model, draw, numbers

from support.warehouse import Warehouse

VAULT, BUSINESS = "v.dv.yaml", "b.bv.yaml"
# What a row costs beside its attributes, in values.
_ROW_OVERHEAD = 6


@dataclass(frozen=True)
class Shape:
    # The attributes of each satellite. Every third is a number.
    columns: dict[str, list[str]]
    # The most rows that a key has in a satellite. The average is half as many.
    depth: int
    # Whether a key's satellites change on dates of their own.
    is_scattered: bool

    @classmethod
    def drawn(cls, seed: int) -> Self:
        dice = random.Random(seed)
        satellites = dice.randint(1, 12)
        width = round(math.exp(dice.uniform(math.log(max(2, satellites)), math.log(300))))
        owners = [*range(satellites), *dice.choices(range(satellites), k=width - satellites)]
        columns = {
            f"s{satellite}": [f"a{n}" for n, owner in enumerate(owners) if owner == satellite]
            for satellite in range(satellites)
        }
        return cls(columns, dice.choice([4, 60]), dice.random() < 0.5)

    def __str__(self) -> str:
        dates = "scattered" if self.is_scattered else "shared"
        return f"{len(self.columns)} × {len(self.attributes)}, {self.depth} deep, {dates}"

    @property
    def attributes(self) -> list[str]:
        return [column for own in self.columns.values() for column in own]

    def keys_of_feeds(self, values: int) -> int:
        return values // (len(self.attributes) + _ROW_OVERHEAD * len(self.columns))

    def keys_of_history(self, values: int) -> int:
        """So that the timeline has about that many values."""
        versions = self.depth // 2 * (len(self.columns) if self.is_scattered else 1)
        width = len(self.attributes) + _ROW_OVERHEAD * len(self.columns)
        return max(values // (versions * width), 1)

    def _values(self, satellite: str) -> str:
        """Of key i at version v."""

        def value(name: str) -> str:
            number = f"(i * {int(name[1:]) + 7} + v) % 9973"
            return number if _is_number(name) else f"'value ' || {number}"

        return ", ".join(f"{value(name)} AS {name}" for name in self.columns[satellite])

    def write_vault(self, warehouse: Warehouse) -> None:
        tables: dict[str, object] = {"hub_c": {"kind": "hub", "keys": "c", "feeds": "s0"}}
        for name, own in self.columns.items():
            fields = {column: "integer" if _is_number(column) else "string" for column in own}
            source = {"connection": "Vault", "table": name}
            feed = {"source": source, "fields": {"c": "string", **fields}}
            warehouse.write(f"feeds/{name}.yaml", json.dumps(feed))
            satellite = {"kind": "satellite", "parent": "hub_c", "feed": name, "attributes": own}
            tables[f"sat_{name}"] = satellite
        hashing = {"algorithm": "md5", "casing": "upper"}
        settings = {"hashing": hashing, "unknown": None, "invalid": None}
        warehouse.write(VAULT, json.dumps({"settings": settings, "tables": tables}))

    def deliver(self, warehouse: Warehouse, keys: int, wave: int) -> None:
        """In each wave, 5% of the keys change."""
        for number, name in enumerate(self.columns):
            turn = draw(number if self.is_scattered else 0, 20)
            version = f"CAST(floor(({wave} + {turn}) / 20.0) AS BIGINT)"
            rows = f"""SELECT {business_key("C")} AS c, {self._values(name)}
                FROM (SELECT i, {version} AS v FROM {numbers(keys)} OFFSET 0) t"""
            warehouse.execute(
                f"CREATE TABLE IF NOT EXISTS {name} AS {rows} LIMIT 0",
                f"TRUNCATE {name}",
                f"INSERT INTO {name} {rows}",
            )

    def write_history(self, warehouse: Warehouse, keys: int) -> None:
        """In place of the vault's rows, over 2025. Each third row repeats the one before it."""
        key, hours = f"md5({business_key('C')})", 360 * 24 // self.depth
        warehouse.execute(
            "TRUNCATE hub_c",
            f"""INSERT INTO hub_c (c_hk, c, load_date, record_source)
            SELECT {key}, {business_key("C")}, TIMESTAMP '2025-01-01', 's0' FROM {numbers(keys)}""",
        )
        for number, (name, own) in enumerate(self.columns.items()):
            salt = number if self.is_scattered else 0
            hour = f"(n - 1) * {hours} + {draw(f'{salt} + 13 * n', hours)}"
            warehouse.execute(
                f"TRUNCATE sat_{name}",
                f"""INSERT INTO sat_{name} (c_hk, load_date, record_source, {", ".join(own)})
                SELECT {key}, loaded, '{name}', {self._values(name)} FROM (
                    SELECT i, n - CASE n % 3 WHEN 0 THEN 1 ELSE 0 END AS v,
                        TIMESTAMP '2025-01-01' + ({hour}) * INTERVAL '1 hour' AS loaded
                    FROM {numbers(keys)}, {numbers(self.depth, "n")}
                    WHERE n <= 1 + {draw(50 + salt, self.depth)} ORDER BY loaded, i) t""",
            )

    def write_business(self, warehouse: Warehouse) -> None:
        warehouse.write(BUSINESS, json.dumps(business_model(VAULT, self.columns, snapshots=12)))


def _is_number(attribute: str) -> bool:
    return int(attribute[1:]) % 3 == 2
