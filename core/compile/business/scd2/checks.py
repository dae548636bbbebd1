"""The checks of an SCD2 table that need no database."""

from collections.abc import Iterator, Sequence

from vaultflow.core.model.base import Finding, choices, error, repeated, warning
from vaultflow.core.model.business.tables import Pit, Scd2, SourceQuery
from vaultflow.core.model.business.timeline import Timeline, TimelineInput
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.vault.tables import Hub, Link


def check_scd2(timeline: Timeline) -> Iterator[Finding]:
    table, inputs = timeline.table, timeline.inputs
    if table.hub:
        timeline.model.raw(table.hub, Hub, table)
    if timeline.parent:
        yield from check_parents(table, inputs, timeline.parent[0])
    else:
        problem = f"{table} has only source queries, and no parent hub"
        yield warning(table.at, problem, "Name its hub, if their keys are a hub's.")
    for name in repeated(input_.options.name for input_ in inputs):
        yield error(table.at, f"{table} reads '{name}' twice", "List each input once.")
    for input_ in inputs:
        yield from _check_input(timeline, input_)
    yield from _check_mappings(timeline)
    yield from _check_options(timeline)
    names = [name for name, _, _ in timeline.columns] + [c.name for c in table.calculations]
    for name in repeated(names):
        yield error(table.at, f"{table} has two columns named '{name}'", "Rename one.")


def check_parents(
    table: Scd2 | Pit, inputs: Sequence[TimelineInput], parent: Hub | Link
) -> Iterator[Finding]:
    for input_ in inputs:
        if input_.parent and input_.parent[0].table_name.lower() != parent.table_name.lower():
            problem = f"{table} is about {parent}, and {input_.table} about {input_.parent[0]}"
            yield error(table.at, problem, "Use only satellites of one parent.")


def _check_input(timeline: Timeline, input_: TimelineInput) -> Iterator[Finding]:
    table, at, options = timeline.table, timeline.table.at, input_.options
    attributes = [attribute.name for attribute in input_.attributes]
    dates = [input_.load_date]
    if isinstance(query := input_.table, SourceQuery):
        dates = [column.name for column in query.columns]
        if (query.hub_hash_key or query.hash_key).lower() != timeline.hash_key.lower():
            problem = f"{query} does not say that its hash key is '{timeline.hash_key}' of {table}"
            key = spelled(at, "hub_hash_key", hop="hubHashKeyField")
            yield error(at, problem, f"Set its {key} to {timeline.hash_key}.")
        if not (query.columns or table.mappings):
            problem = f"{query} lists no columns, and {table} maps none, so it would hold no values"
            yield error(query.at, problem, "List its columns with their types.")
        elif not query.columns:
            problem = f"{query} lists no columns, so only mapped ones are read, as text"
            yield warning(query.at, problem, "List its columns with their types.")
    elif input_.owner:
        dates += filter(None, [input_.owner.settings.load_end_date_column])
        if not attributes and (lost := input_.owner.feed_problems.get(query.feed)):
            yield lost
    if input_.is_described and input_.timestamp.lower() not in map(str.lower, attributes + dates):
        problem = f"{table} follows the timestamp '{input_.timestamp}', which {input_.table} lacks"
        yield error(at, problem, choices(input_.timestamp, attributes + dates, "columns"))
    if (
        (driving := timeline.driving_key)
        and input_.is_described
        and not input_.attribute(driving.name)
    ):
        problem = f"{table} has the driving key '{driving.name}', which {input_.table} lacks"
        yield error(at, problem, "Give multi-active and other satellites separate tables.")
    elif driving and input_.driving_key and input_.driving_key.name.lower() != driving.name.lower():
        problem = f"{table} has the driving keys '{driving.name}' and '{input_.driving_key.name}'"
        yield error(at, problem, "Give these satellites separate tables.")
    yield from _check_field(table, input_, options.operation_field)
    if input_.status and driving and not input_.driving_key:
        yield error(
            at,
            f"the status table of {input_.table} lacks the driving key of {table}",
            "To leave its statuses aside, add to vaultflow.yaml:\n"
            f"    tables: {{{table.name}: {{deletes: ignore}}}}",
        )
    if options.operation == "seed" and input_.owner:
        yield error(at, f"{table} uses {input_.table} as a seed", "Only a source query can be one.")
    source_id = spelled(at, "source_id", hop="sourceId")
    if options.source_id and not table.calendar:
        problem = f"{table} gives '{input_.name}' a {source_id}, and names no source calendar"
        yield error(at, problem, "Name a calendar, or remove the source id.")
    if timeline.windows(input_) == []:
        problem = f"input '{input_.name}' of {table} has no {source_id} that its calendar knows"
        yield error(at, problem, "Set its source id, and give that an entry in the calendar.")


def _check_field(table: Scd2, input_: TimelineInput, name: str | None) -> Iterator[Finding]:
    if name and input_.is_described and not input_.attribute(name):
        problem = f"{table} uses the field '{name}', which {input_.table} lacks"
        yield error(table.at, problem, choices(name, (a.name for a in input_.attributes), "fields"))


def _check_mappings(timeline: Timeline) -> Iterator[Finding]:
    table, inputs, at = timeline.table, timeline.inputs, timeline.table.at
    mapped = {mapping.input.lower() for mapping in table.mappings}
    for input_ in inputs:
        if len(inputs) > 1 and input_.options.name.lower() not in mapped:
            problem = f"{table} has several inputs, and maps no field of '{input_.name}'"
            yield error(at, problem, "Add its field mappings, or remove the input.")
    for mapping in table.mappings:
        if (position := timeline.position(mapping.input)) is None:
            problem = f"{table} maps a field of '{mapping.input}', which is not one of its inputs"
            yield error(
                at, problem, choices(mapping.input, (input_.name for input_ in inputs), "inputs")
            )
            continue
        input_ = inputs[position]
        if mapping.field.lower() in map(
            str.lower, (input_.hash_key, input_.timestamp, input_.load_date)
        ):
            problem = f"{table} maps '{mapping.field}', the key or the timestamp of {input_.table}"
            yield error(at, problem, "Remove the mapping: the table has those columns already.")
        else:
            yield from _check_field(table, input_, mapping.field)
        yield from _check_field(table, input_, mapping.present_flag)
        if (mapping.present_flag or "").lower() == mapping.field.lower():
            problem = f"{table} uses '{mapping.field}' as its own present flag"
            yield error(at, problem, "Name the column that says whether it was delivered.")
        if mapping.present_flag and not table.ranked:
            problem = f"{table} gives '{mapping.column}' a present flag, which needs ranks"
            yield error(at, problem, "Add `rank: 1` to that mapping, or remove the flag.")
        if mapping.rank is not None and mapping.rank < 1:
            problem = f"{table} gives '{mapping.column}' the rank {mapping.rank}"
            yield error(at, problem, "Count ranks from 1, which is the best.")
    for name in repeated(f"{mapping.input}.{mapping.field}" for mapping in table.mappings):
        yield error(at, f"{table} maps {name} twice", "Keep one mapping, and add a calculation.")
    for target in timeline.targets:
        ranks = [field.mapping.rank for field in target.fields]
        if len(ranks) > 1 and (None in ranks or len(set(ranks)) < len(ranks)):
            problem = f"{table} maps several fields to '{target.name}'"
            yield error(at, problem, "Give each of them a rank of its own, or another target.")


def _check_options(timeline: Timeline) -> Iterator[Finding]:
    table, at = timeline.table, timeline.table.at
    if table.business_keys != "none" and not timeline.business_keys:
        problem = f"{table} includes business keys, and its parent is no hub"
        yield error(at, problem, "Name its hub, or leave the business keys out.")
    if not table.stores_hash_key and (table.business_keys != "none" or table.ranked):
        problem = f"{table} has business keys or ranks, and leaves out its hash key"
        yield error(at, problem, f"Set {spelled(at, 'stores_hash_key', hop='includeHashKey')}.")
    if table.incremental and table.partitions > 1:
        problem = f"{table} is incremental and has partitions"
        yield error(at, problem, "Keep one of the two: partitions divide a full rebuild.")
    if identity := timeline.identity_map:
        hub, _ = timeline.model.raw(identity.hub, Hub, identity)
        if timeline.parent and timeline.parent[0].name != hub.name:
            problem = f"{table} is about {timeline.parent[0]}, and {identity} about {hub}"
            yield error(at, problem, "Use a map of the same hub.")
