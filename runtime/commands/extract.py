"""ave-extract"""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from tqdm import tqdm

from runtime.catalogue.filling import Filling, Finder, Tally
from runtime.catalogue.folders import check_folders, list_folder
from runtime.catalogue.formats import format_for, import_reader, open_table, writes_json_lines
from runtime.catalogue.layouts import Questions, find_layout
from runtime.catalogue.requests import Policy
from runtime.catalogue.results import ResultStore
from runtime.catalogue.values import read_values
from runtime.catalogue.writing import Writer, whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.engine import Wish, checked_wish, ranked_wish
from runtime.errors import DataError, InputError
from runtime.folder import Folder
from runtime.lexicon import Lexicon
from runtime.tabulating import Rows, format_table

BAD_ROWS = 3
"""The exit status of a run that finished, but had to keep some rows as they were."""
# By default a cell is filled only if its value is more likely right than wrong.
_CELL_CONFIDENCE = 0.5
_FinderOf: TypeAlias = Callable[[int, Path], Finder]
"""Gives the finder for a file, by its place in the run and the path at which it is open."""


class _File(NamedTuple):
    source: str
    out: Path | None
    review: Path | None

    @property
    def is_table(self) -> bool:
        return self.out is not None and not writes_json_lines(Path(self.source), self.out)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-extract", description="Fill the blank attributes of a catalogue, or answer rows of questions."
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add(
        "input",
        metavar="INPUT",
        help="CSV, TSV, xlsx, Parquet, JSON or JSON Lines; a folder of such; or - for standard input",
    )
    add("--out", type=Path, metavar="FILE", help="its suffix is the format (default: JSON Lines on standard output)")
    add("--review", type=Path, metavar="FILE", help="each answer with its evidence, the least sure first")
    add("--attributes", type=shell.names, metavar="A,B", help="look for these only")
    add("--known-only", action="store_true", help="write known values only; new ones go to the review")
    add("--skip-existing", action="store_true", help="leave out the inputs whose output is there already")
    add("--top-k", type=shell.positive, metavar="K", help="for questions: also give the next best answers")
    add("--ray", nargs="?", const="local", metavar="ADDRESS", help="run on a Ray cluster (default: start one here)")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _extract, argv)


def _extract(arguments: argparse.Namespace) -> int:
    files, of_folder = _files(arguments), Path(arguments.input).is_dir()
    wish = ranked_wish(arguments.top_k, 0) if arguments.top_k else checked_wish(1, 0)
    stdout, status = sys.stdout.buffer, 0
    with ExitStack() as stack:
        lexicon, finder_of = _here(arguments, wish) if arguments.ray is None else _on_ray(arguments, wish, files, stack)
        for number, file in enumerate(files):
            try:
                tally = _extract_file(arguments, lexicon, partial(finder_of, number), stdout, file, of_folder)
                status = status or BAD_ROWS * bool(tally.bad_rows)
            except DataError as error:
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
        files = [_File(str(folder / name), out and out / name, review and review / name) for name in names]
    else:
        files = [_File(arguments.input, out, review)]
    for file in files:
        shell.check_apart(file.source, arguments.values, out=file.out, review=file.review)
        import_reader(Path(file.source))
        for path in filter(None, (file.out, file.review)):
            format_for(path)
    return [file for file in files if not (arguments.skip_existing and file.out and file.out.exists())]


def _here(arguments: argparse.Namespace, wish: Wish) -> tuple[Lexicon, _FinderOf]:
    extractor = shell.load_extractor(arguments)
    return extractor.lexicon, lambda *_: partial(extractor.stream, wish=wish)


def _on_ray(
    arguments: argparse.Namespace, wish: Wish, files: list[_File], stack: ExitStack
) -> tuple[Lexicon, _FinderOf]:
    # Ray reads both variables at import. The second keeps Ray's ports, which have no password, on loopback.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if arguments.ray == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray  # noqa: F401  (If both are missing, the error names the extra for Ray, which includes pyarrow.)

    from runtime.cluster import ShippedModel
    from runtime.cluster.connecting import connection
    from runtime.cluster.files import ClusterRun, Reading

    values = read_values(arguments.values) if arguments.values else {}
    lexicon = Folder.open(arguments.model, "model folder").lexicon().with_values(values)
    # Ray prints its news of dead workers to standard output, among the results.
    stack.enter_context(redirect_stdout(sys.stderr))
    stack.enter_context(connection(arguments.ray))
    model, run = ShippedModel(arguments.model, values), None

    def finder_of(number: int, path: Path) -> Finder:
        """The run starts with the first file that opens, since only then has standard input a path."""
        nonlocal run
        if run is None:
            rest = {
                at: (
                    (path if at == number else Path(file.source)).resolve(),
                    Policy(arguments.attributes, fills_cells=file.is_table),
                )
                for at, file in enumerate(files[number:], number)
            }
            reading = Reading(rest, shell.column_choice(arguments, lexicon.schema.attributes), lexicon.schema)
            run = ClusterRun(reading, model, wish, arguments.device == "cuda", arguments.threads)
        return partial(run.find, number)

    return lexicon, finder_of


def _extract_file(
    arguments: argparse.Namespace,
    lexicon: Lexicon,
    finder_of: Callable[[Path], Finder],
    stdout: BinaryIO,
    file: _File,
    of_folder: bool,
) -> Tally:
    choice, as_table = shell.column_choice(arguments, lexicon.schema.attributes), file.is_table
    for path in filter(None, (file.out, file.review)) if of_folder else ():
        path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        review, out = (path and stack.enter_context(whole_file(path)) for path in (file.review, file.out))
        table = stack.enter_context(open_table(file.source, choice.hints))
        layout = find_layout(table, choice)
        say(f"{file.source}: {layout.reading()}" if of_folder else layout.reading())
        if as_table:
            layout.check_fillable()
        has_questions = isinstance(layout, Questions)
        if has_questions and not lexicon.settings.questions:
            say("This model was trained on products, and reads each question as an attribute's name.")
        if arguments.top_k and (as_table or not has_questions):
            raise InputError("--top-k needs rows with a question and a context, and JSON Lines as the output.")
        usual = _CELL_CONFIDENCE if as_table and not has_questions else 0
        min_confidence = usual if arguments.min_confidence is None else arguments.min_confidence
        policy = Policy(arguments.attributes, min_confidence, arguments.known_only, as_table)
        filling = Filling(lexicon, finder_of(table.path), layout, policy, say)
        store = stack.enter_context(ResultStore())
        if of_folder:
            # The parts of one table must come out with the same columns, whatever categories each holds.
            store.columns.update(layout.reserve(arguments.attributes or lexicon.schema.attributes))
        writer = Writer(filling, layout, store, reviews=review is not None)
        shows_progress = sys.stderr.isatty() and (out is not None or not stdout.isatty())
        total = sum(1 for _ in table.rows()) if shows_progress else None
        rows = stack.enter_context(tqdm(table.rows(), total=total, unit=" rows", disable=not shows_progress))
        if as_table and out:
            writer.write_table(rows, out)
        else:
            sink = stack.enter_context(out.open("wb")) if out else stdout
            writer.write_predictions(rows, sink, min_confidence if arguments.top_k else None)
        if review:
            writer.write_review(review)
    stdout.flush()
    say("\n".join([*layout.names.notes(), _summary(filling.tally, as_table, by_attribute=not of_folder)]))
    return filling.tally


def _summary(tally: Tally, as_table: bool, by_attribute: bool) -> str:
    asked, done = ("blank", "filled") if as_table else ("asked", "found")
    rows: Rows = [[name, count, tally.written[name], tally.held_back[name]] for name, count in tally.asked.items()]
    lines = [format_table(["attribute", asked, done, "held back"], rows)] if rows and by_attribute else []
    lines.append(f"{tally.rows:,} rows: {tally.written.total():,} of {tally.asked.total():,} {asked} cells {done}.")
    for marker, count in tally.replaced_nulls.items():
        lines.append(f"{count:,} of those held {marker!r}, which was read as a blank.")
    if tally.held_back:
        lines.append(f"{tally.held_back.total():,} answers were held back. The --review file says why.")
    if tally.bad_rows:
        lines.append(f"{tally.bad_rows:,} bad rows were kept as they were.")
    return "\n".join(lines)
