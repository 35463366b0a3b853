"""ave-extract"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from tqdm import tqdm

from runtime.catalogue.filling import Counts, Filling
from runtime.catalogue.folders import check_folders, list_folder, output_names, review_name
from runtime.catalogue.formats import format_for, import_reader, open_table, writes_json_lines
from runtime.catalogue.layouts import find_layout
from runtime.catalogue.requests import Policy, Requests
from runtime.catalogue.results import ResultStore
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.review_line import ReviewError
from runtime.catalogue.review_writing import write_review
from runtime.catalogue.values import read_values
from runtime.catalogue.writing import Writer, whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import DataError, InputError
from runtime.model.assets import Assets
from runtime.model.folder import Folder
from runtime.model.profile import unchecked_notice
from runtime.pipeline.jobs import Job, Result, Task
from runtime.tabulating import Rows, counted, format_table

BAD_ROWS = 3
"""The exit status of a run that finished, but had to keep some rows as they were."""
_Runner: TypeAlias = Callable[[int, Path, Task, Iterator[Job]], Iterator[Result]]
"""Runs the jobs of a file, given its place in the run and the path at which it is open."""


class _File(NamedTuple):
    source: str
    out: Path | None
    review: Path | None

    @property
    def is_table(self) -> bool:
        return self.out is not None and not writes_json_lines(Path(self.source), self.out)

    def resolved(self) -> "_File":
        """For a process that has another working directory."""
        return self._replace(review=self.review and self.review.resolve())


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-extract", description="Fill the blank attributes of a catalogue, or answer rows of questions."
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add(
        "input",
        metavar="INPUT",
        help="CSV, TSV, xlsx, Parquet, JSON, JSON Lines or an XML feed; a folder of such; or - for standard input",
    )
    add("--out", type=Path, metavar="FILE", help="its suffix is the format (default: JSON Lines on standard output)")
    add("--review", type=Path, metavar="FILE", help="the record of answers and decisions; obeyed if it exists")
    add("--changed-only", action="store_true", help="write just the changed products and what their importer needs")
    add("--attributes", type=shell.names, metavar="A,B", help="look for these only")
    add("--known-only", action="store_true", help="write known values only; new ones go to the review")
    add("--evidence-only", action="store_true", help="write no inferred values; they go to the review")
    add("--skip-existing", action="store_true", help="leave out the inputs whose output is there already")
    add("--top-k", type=shell.positive, metavar="K", help="for questions: also give the next best answers")
    add("--ray", nargs="?", const="local", metavar="ADDRESS", help="run on a Ray cluster (default: start one here)")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _extract, argv)


def _extract(arguments: argparse.Namespace) -> int:
    files, of_folder = _files(arguments), Path(arguments.input).is_dir()
    stdout, status = sys.stdout.buffer, 0
    with ExitStack() as stack:
        assets, run = _here(arguments) if arguments.ray is None else _on_ray(arguments, files, stack)
        for number, file in enumerate(files):
            try:
                counts = _extract_file(arguments, assets, partial(run, number), stdout, file, of_folder)
                status = status or BAD_ROWS * bool(counts.bad_rows)
            except (DataError, ReviewError) as error:
                if not of_folder:
                    raise
                say(f"ave-extract: error: {error}")
                status = 1
    if status == 1:
        say("Some files were not done. After correcting them, run again with --skip-existing.")
    return status


def _files(arguments: argparse.Namespace) -> list[_File]:
    folder, out, review = Path(arguments.input), arguments.out, arguments.review
    if folder.is_dir():
        check_folders(folder, out, review)
        names, others = list_folder(folder)
        if others:
            say(f"Left out {len(others):,} that are not tables by their names, such as {folder / others[0]}.")
        pairs = zip(names, output_names(folder, names), strict=True)
        files = [
            _File(str(folder / name), out and out / new, review and review / review_name(new)) for name, new in pairs
        ]
    else:
        files = [_File(arguments.input, out, review)]
    for file in files:
        shell.check_apart(file.source, arguments.values, out=file.out, review=file.review)
        import_reader(Path(file.source))
        for path in filter(None, (file.out, file.review)):
            format_for(path)
        if arguments.changed_only and not file.is_table:
            raise InputError("--changed-only needs a table as --out, such as changes.csv. JSON Lines has every row.")
    return [file for file in files if not (arguments.skip_existing and file.out and file.out.exists())]


def _policy(arguments: argparse.Namespace, file: _File) -> Policy:
    return Policy(
        arguments.attributes,
        arguments.min_confidence,
        arguments.known_only,
        file.is_table,
        arguments.top_k,
        arguments.evidence_only,
        ReviewFile(file.review, arguments.encoding) if file.review else None,
    )


def _here(arguments: argparse.Namespace) -> tuple[Assets, _Runner]:
    engine = shell.load_engine(arguments)
    return engine.assets, lambda _number, _path, task, jobs: engine.stream(jobs, task)


def _on_ray(arguments: argparse.Namespace, files: list[_File], stack: ExitStack) -> tuple[Assets, _Runner]:
    # Ray reads both variables at import. The second keeps Ray's ports, which have no password, on loopback.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if arguments.ray == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray  # noqa: F401  (If both are missing, the error names the extra for Ray, which includes pyarrow.)

    from runtime.cluster import ShippedModel
    from runtime.cluster.connecting import connection
    from runtime.cluster.files import ClusterRun, JobSource

    values = read_values(arguments.values, arguments.encoding) if arguments.values else {}
    assets = Folder.open(arguments.model, "model folder").assets().with_values(values)
    # Ray prints its news of dead workers to standard output, among the results.
    stack.enter_context(redirect_stdout(sys.stderr))
    stack.enter_context(connection(arguments.ray))
    model, cluster = ShippedModel(arguments.model, values), None

    def run(number: int, path: Path, _: Task, jobs: Iterator[Job]) -> Iterator[Result]:
        """The cluster starts with the first file that opens, since only then has standard input a path."""
        nonlocal cluster
        if cluster is None:
            rest = {
                at: ((path if at == number else Path(file.source)).resolve(), _policy(arguments, file.resolved()))
                for at, file in enumerate(files[number:], number)
            }
            source = JobSource(rest, shell.model_column_choice(arguments, assets), assets.schema)
            cluster = ClusterRun(source, model, arguments.device == "cuda", arguments.threads)
        return cluster.results(number, jobs)

    return assets, run


def _extract_file(
    arguments: argparse.Namespace,
    assets: Assets,
    run: Callable[[Path, Task, Iterator[Job]], Iterator[Result]],
    stdout: BinaryIO,
    file: _File,
    of_folder: bool,
) -> Counts:
    choice, as_table = shell.model_column_choice(arguments, assets), file.is_table
    for path in filter(None, (file.out, file.review)) if of_folder else ():
        path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if review := (policy := _policy(arguments, file)).review:
            stack.enter_context(review.locked())
        out = file.out and stack.enter_context(whole_file(file.out))
        table = stack.enter_context(open_table(file.source, choice.hints))
        layout = find_layout(table, choice)
        say(f"{file.source}: {layout.reading()}" if of_folder else layout.reading())
        if as_table:
            layout.check_fillable()
        requests = Requests(assets.schema, layout, policy, say)
        if requests.task.name == "answer" and assets.config.reader != "questions":
            say("This model was trained on products, and reads each question as an attribute's name.")
        filling = Filling(requests, partial(run, table.path, requests.task), say)
        store = stack.enter_context(ResultStore())
        if of_folder:
            # The parts of one table must come out with the same columns, whatever categories each holds.
            store.columns.update(layout.reserve(arguments.attributes or assets.schema.attributes))
        writer = Writer(filling, layout, store, assets.profile.separators, reviews=review is not None)
        shows_progress = sys.stderr.isatty() and (out is not None or not stdout.isatty())
        total = sum(1 for _ in table.rows()) if shows_progress else None
        rows = stack.enter_context(tqdm(table.rows(), total=total, unit=" rows", disable=not shows_progress))
        if as_table and out:
            writer.write_table(rows, out, changed_only=arguments.changed_only)
        else:
            sink = stack.enter_context(out.open("wb")) if out else stdout
            writer.write_predictions(rows, sink, bool(arguments.top_k))
        if review:
            # The record comes first: the output takes its name only once the record says what is in it.
            write_review(review, store, table)
            review.drop_journal(review.journal_size())
    stdout.flush()
    summary = _summary(filling.counts, as_table, by_attribute=not of_folder, has_review=review is not None)
    say("\n".join([*layout.names.notes(), summary]))
    if arguments.changed_only and not filling.counts.written.total():
        say(f"Nothing was filled, so {file.out} has no products. There is nothing to import.")
    for name, share in assets.unpredictable.items():
        if filling.counts.asked[name] and not filling.counts.written[name]:
            say(f"{name} stays blank: the text does not tell it for sure. Guesses in training: {share:.0%} right.")
    if unchecked := [name for name in assets.profile.unchecked if filling.counts.asked[name]]:
        say(unchecked_notice(unchecked))
    if as_table and (notes := layout.import_notes()):
        say("\n".join(notes))
    return filling.counts


def _summary(counts: Counts, as_table: bool, *, by_attribute: bool, has_review: bool) -> str:
    asked, done = ("blank", "filled") if as_table else ("asked", "found")
    rows: Rows = [
        [name, count, counts.written[name], counts.inferred[name], counts.held_back[name]]
        for name, count in counts.asked.items()
    ]
    lines = (
        [format_table(["attribute", asked, done, "of them inferred", "held back"], rows)]
        if rows and by_attribute
        else []
    )
    cells = counted(counts.asked.total(), f"{asked} cell")
    lines.append(f"{counted(counts.rows, 'row')}: {counts.written.total():,} of {cells} {done}.")
    if counts.reviewed:
        lines.append(
            f"{counted(counts.reviewed, 'of those was', 'of those were')} accepted or corrected in the review."
        )
    for marker, count in counts.replaced_nulls.items():
        lines.append(f"{count:,} of those held {marker!r}, which was read as a blank.")
    if counts.held_back:
        why = "The --review file says why." if has_review else "Add --review review.csv to see why."
        lines.append(f"{counted(counts.held_back.total(), 'answer was', 'answers were')} held back. {why}")
    return "\n".join([*lines, *counts.warnings()])
