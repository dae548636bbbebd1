"""What a release stored, as text: the folder `format_N`, and a project that is made from it.

| In the folder | Holds |
| --- | --- |
| `project/`, `deliveries/N/` | What its user wrote, and the files that came on day N |
| `stored/files/` | What the release added to the project: catalog, versions, harvests, a draft |
| `stored/ENGINE.sql` | The warehouse after day 2 |
| `stored/blocks.json` | The block documents, each with its schema and type |

tools/record_format.py writes `stored/`. Never edit it: it is the evidence.
"""

import shutil
from pathlib import Path

from prefect.client.base import PrefectHttpxSyncClient
from sqlalchemy import make_url

from support import engines

# Stand for what differs from one machine, and one test, to the next.
HOME, DATABASE = "/RECORDED_HOME", "recorded_database"
STATEMENT_END = ";\n\n"


def folder_of(number):
    return Path(__file__).with_name(f"format_{number}")


def deliver(folder, day, project):
    shutil.copytree(folder / "deliveries" / str(day), project / "data", dirs_exist_ok=True)


def restore_project(folder, project):
    for part in ("project", "stored/files"):
        shutil.copytree(folder / part, project, dirs_exist_ok=True)
    deliver(folder, 2, project)


def restore_warehouse(folder, url):
    dump = (folder / "stored" / f"{engines.engine_of(url)}.sql").read_text()
    dump = dump.replace(DATABASE, make_url(url).database)
    with engines.cursor(url) as cursor:
        for statement in filter(str.strip, dump.split(STATEMENT_END)):
            cursor.execute(statement)


def restore_block(api_url, document):
    """As the server held it: under its old schema, and untouched by today's classes."""
    # It tries again when the server, whose SQLite is busy, answers 503.
    with PrefectHttpxSyncClient(base_url=api_url, raise_on_all_errors=False) as api:

        def create(kind, source, keys, **more):
            body = {key: source[key] for key in keys} | more
            return api.post(f"/{kind}/", json=body).raise_for_status().json()["id"]

        block_type = document["block_type"]
        known = api.get(f"/block_types/slug/{block_type['slug']}")
        if known.is_success:
            type_id = known.json()["id"]
        else:
            type_id = create("block_types", block_type, ["name", "slug"])
        of_schema = ["fields", "capabilities", "version"]
        ids = {"block_type_id": type_id}
        ids["block_schema_id"] = create("block_schemas", document["block_schema"], of_schema, **ids)
        create("block_documents", document, ["name", "data"], **ids)
