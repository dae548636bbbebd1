"""Running `init` on a few files."""

from support.commands import vaultflow


def init(warehouse, source, *options):
    warehouse.folder = warehouse.folder.with_name("new")
    return vaultflow("init", warehouse.folder, "--from", source, *options)


def files(warehouse, **contents):
    for name, content in contents.items():
        warehouse.write(f"in/{name}.csv", content)
    return warehouse.folder / "in"
