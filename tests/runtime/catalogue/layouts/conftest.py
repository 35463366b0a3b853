from pathlib import Path
from typing import NamedTuple

import pytest

from runtime import Value
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.filling import Filling
from runtime.catalogue.formats import open_table
from runtime.catalogue.layouts import find_layout
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.requests import Policy, Requests
from runtime.catalogue.results import ResultStore
from runtime.catalogue.writing import Writer
from runtime.pipeline.constraints import constrain_values
from runtime.schema import Schema
from tests.shop_files import as_csv, from_csv


class Outcome(NamedTuple):
    out: Path
    held_back: list[tuple[str, str]]
    notes: str

    @property
    def rows(self):
        return from_csv(self.out, delimiter="\t" if self.out.suffix == ".tsv" else ",")

    def column(self, name):
        header, *rows = self.rows
        return [row[header.index(name)] for row in rows]


@pytest.fixture(scope="session")
def offer(engine, tmp_path_factory):
    """Fills a file as ave-extract does, with these answers for every product in place of a model's."""
    folder = tmp_path_factory.mktemp("offers")

    def offer(content, answers, *, suffix=".csv", changed_only=False, categories=None, encoding="utf-8", **choice):
        source, out, held_back = folder / f"in{suffix}", folder / f"out{suffix}", []
        text = content if isinstance(content, str) else as_csv(content, delimiter="\t" if suffix == ".tsv" else ",")
        source.write_bytes(text.encode(encoding))
        listed = {name: (it,) if isinstance(it, str) else tuple(it) for name, it in answers.items()}
        values = {name: Value(it[0], it, 0.9, "inferred", None) for name, it in listed.items()}

        def run(jobs):
            return (constrain_values({it: values[it] for it in job.names}, job, None, engine.assets) for job in jobs)

        class Recording(Filling):
            def results(self, rows):
                for request, result in super().results(rows):
                    held_back.extend((it.name, it.reason) for it in result.held_back)
                    yield request, result

        columns, notes = ColumnChoice(attributes=list(answers), **choice), []
        with open_table(source, columns.hints) as table, ResultStore() as store:
            layout = find_layout(table, columns)
            layout.check_fillable()
            requests = Requests(Schema(answers, categories or {}), layout, Policy(), notes.append)
            writer = Writer(Recording(requests, run, notes.append), layout, store, {}, reviews=False)
            writer.write_table(table.rows(), out, changed_only=changed_only)
        return Outcome(out, held_back, "\n".join(notes + layout.import_notes()))

    return offer


@pytest.fixture
def learned(tmp_path):
    """Each product's values, by attribute, as training reads them."""

    def learned(rows, *attributes):
        (path := tmp_path / "export").write_text(rows if isinstance(rows, str) else as_csv(rows), encoding="utf-8")
        products = read_catalogue(path, ColumnChoice(attributes=attributes)).products
        return [{name: label.values for name, label in product.labels.items()} for product in products]

    return learned
