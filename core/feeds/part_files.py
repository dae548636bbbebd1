"""The files into which a program such as Spark splits one table."""

import re
from pathlib import PurePath

DATED = re.compile(r"(?<!\d)(19|20)\d\d((0[1-9]|1[0-2])\d*)?(?!\d)|(?<!\d)\d{4}(19|20)\d\d(?!\d)")
# As Spark, Dask, DuckDB and pyarrow name them.
_PART = re.compile(r"(part|data)[-_.](r-|m-)?\d.*|[0-9a-f]{32}-\d+\..*")


def is_part(file: PurePath) -> bool:
    return _PART.fullmatch(file.name) is not None and not DATED.match(file.name, len("data_"))


def is_sparks_part(file: PurePath) -> bool:
    """People too call a file `data_2.csv` or `part-2.csv`, but hardly `part-00002.csv`."""
    return is_part(file) and re.match(r"part-(r-|m-)?\d{5}", file.name) is not None
