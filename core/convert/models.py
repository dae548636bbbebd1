"""A Hop model with what `vaultflow.yaml` adds to it, ready to be written as YAML."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vaultflow.core.convert.places import Places
from vaultflow.core.formats.project import Project, model_class
from vaultflow.core.formats.resolve import business, dimensional
from vaultflow.core.formats.resolve.data_tests import added_tests
from vaultflow.core.formats.resolve.vault import open_vault, with_options
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.business import tables as bv
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import RecordRows, SqlRows
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import VaultModel


def written_model(project: Project, path: Path) -> Model:
    """Raises for an error that YAML has no way to repeat, so that none is mended in silence."""
    model = project.written(path, model_class(path))
    for finding in (*model.remarks, *model.feed_problems.values()):
        if finding.is_error:
            raise VaultflowError(finding.problem, finding.remedy, finding.at)
    return model


def converted(model: Model, places: Places) -> Model:
    model = model.but(tables=tuple(_table(table, places) for table in model.tables))
    model = model.but(tables=tuple(_with_all_tests(model, table, places) for table in model.tables))
    if isinstance(model, BusinessModel):
        model = model.but(
            vault=model.vault and places.reference(model.vault, model.at),
            references=_references(model, places),
        )
    return model.but(at=Location(file=places.model(model.path)))


def converted_test(test: DataTest, places: Places) -> DataTest:
    """It still finds the files and the model that it names."""
    if test.sql:
        test = test.but(sql=test.sql.but(query=places.moved(test.sql.query)))
    if (rule := test.references) and rule.model and (layer := Layer.of(rule.model)):
        stem = rule.model.removesuffix(layer.suffix).removesuffix(layer.yaml_suffix)
        test = test.but(references=rule.but(model=stem + layer.yaml_suffix))
    return test.but(where=test.where and places.moved(test.where))


def _with_all_tests(model: Model, table: ModelTable, places: Places) -> ModelTable:
    """The new project has neither the published records nor a `tables` section."""
    # A record is filed under the names as they are in a run.
    expand = replace(places.project.variables, partial=True).expand
    in_a_run = model.but(name=expand(model.name)), table.but(name=expand(table.name))
    added = added_tests(places.project, *in_a_run) if model.owns(table) else ()
    others = (test for test in table.tests if test not in table.data_tests)
    tests = (converted_test(test, places) for test in (*table.data_tests, *added))
    return table.but(tests=(*others, *tests))


def _references(model: BusinessModel, places: Places) -> tuple[bv.TableReference, ...]:
    """Hop lists each input once more. One that its table names needs no entry."""
    timelines = [table for table in model.tables if isinstance(table, bv.Scd2 | bv.Pit)]
    named = {table.hub for table in timelines}
    named |= {name for table in timelines for name in table.input_names}
    kept = (
        entry.but(model=entry.model and places.reference(entry.model, entry.at), at=model.at)
        for entry in model.references
        if entry.model or entry.name not in named
    )
    return tuple(dict.fromkeys(kept))


def _table(table: ModelTable, places: Places) -> ModelTable:
    if isinstance(table, dv.VaultTable):
        table = with_options(places.project, table)
    if isinstance(table, dv.Satellite) and table.attributes == dv.ALL_FIELDS:
        with suppress(VaultflowError):  # The conversion of its feed reports what is wrong.
            table = _without_technical_fields(table, open_vault(places.project, table.at.file))
    if isinstance(table, bv.BusinessTable):
        table = business.with_options(places.project, table)
    if isinstance(table, dm.SourcedTable):
        table = dimensional.with_options(places.project, table)
    if isinstance(table, dv.LinkedTable | dm.DimensionAlias) and table.model:
        table = table.but(model=places.reference(table.model, table.at))
    if isinstance(table, dm.SourcedTable) and isinstance(table.source, RecordRows):
        table = table.but(source=RecordRows(record=table.source.record))
    if isinstance(table, dm.SourcedTable) and isinstance(table.source, SqlRows):
        table = table.but(source=table.source.but(sql=places.moved(table.source.sql)))
    if isinstance(table, bv.SqlTable | bv.Bridge | bv.SourceQuery):
        table = table.but(sql=places.moved(table.sql))
    if isinstance(table, dv.Hub | dv.Reference):
        table = table.but(keys=tuple(_shortest(key, table.feeds) for key in table.keys))
    if isinstance(table, dv.Link):
        hubs = {hub.lower() for hub in table.hubs}
        feeds = (
            feed.but(keys={hub: keys for hub, keys in feed.keys.items() if hub.lower() in hubs})
            for feed in table.feeds
        )
        table = table.but(feeds=tuple(feeds))
    if isinstance(table, bv.Scd2):
        base = table.at.file.parent
        tests = (
            test.but(
                input_file=test.input_file and places.data(test.input_file, base),
                expected_file=test.expected_file and places.data(test.expected_file, base),
            )
            for test in table.calculation_tests
        )
        table = table.but(tests=(*tests, *table.data_tests))
    return table


def _without_technical_fields(table: dv.Satellite, vault: VaultModel) -> dv.Satellite:
    """Hop passes over a field that is named like the load date or record source. YAML does not."""
    resolved = vault.find(table.name)
    if not (isinstance(resolved, dv.Satellite) and resolved.feed in vault.feeds):
        return table
    technical = vault.settings.load_date_column, vault.record_source_column(resolved)
    fields = {field.name.lower() for field in vault.feeds[resolved.feed].fields}
    if fields.isdisjoint(map(str.lower, technical)):
        return table
    return table.but(attributes=tuple(dv.Attribute(name=a.name) for a in resolved.attributes))


def _shortest(key: dv.Key, feeds: tuple[str, ...]) -> dv.Key:
    """Hop maps a key for each feed, even where all have it in the same field."""
    if set(key.fields) not in ({""}, set(feeds)) or len(set(key.fields.values())) != 1:
        return key
    return key.but(fields={} if key.first_fields == (key.name,) else {"": key.first_fields})
