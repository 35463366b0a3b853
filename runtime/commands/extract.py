"""ave-extract"""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tqdm import tqdm

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.filling import Filling, Finder, Tally
from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.json_lines import JsonLines
from runtime.catalogue.layouts import Questions, find_layout
from runtime.catalogue.ledger import Ledger
from runtime.catalogue.requests import Policy
from runtime.catalogue.values import read_values
from runtime.catalogue.writing import Writer, whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.engine import Wish, checked_wish, ranked_wish
from runtime.errors import InputError
from runtime.folder import Folder
from runtime.lexicon import Lexicon
from runtime.tabulating import Rows, format_table

BAD_ROWS = 3
"""The exit status of a run that finished, but had to keep some rows as they were."""
# By default a cell is filled only if its value is more likely right than wrong.
_CELL_CONFIDENCE = 0.5
_FOLDER_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".pq", ".jsonl", ".ndjson")
_FinderOf: TypeAlias = Callable[[Path, ColumnChoice, Policy], Finder]
"""Gives the finder for one file."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-extract", description="Fill the blank attributes of a catalogue, or answer rows of questions."
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add(
        "input",
        metavar="INPUT",
        help="CSV, TSV, xlsx, Parquet or JSON Lines; a folder of such; or - for standard input",
    )
    add("--out", type=Path, metavar="FILE", help="its suffix is the format (default: JSON Lines on standard output)")
    add("--review", type=Path, metavar="FILE", help="each answer with its evidence, the least sure first")
    add("--attributes", type=shell.names, metavar="A,B", help="look for these only")
    add("--known-only", action="store_true", help="write known values only; new ones go to the review")
    add("--top-k", type=shell.positive, metavar="K", help="for questions: also give the next best answers")
    add("--ray", nargs="?", const="local", metavar="ADDRESS", help="run on a Ray cluster (default: start one here)")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _extract, argv)


def _extract(arguments: argparse.Namespace) -> int:
    files = _files(arguments)
    for source, *outputs in files:
        shell.check_apart(source, arguments.values, out=outputs[0], review=outputs[1])
        for path in filter(None, outputs):
            format_for(path)
    wish = ranked_wish(arguments.top_k, 0) if arguments.top_k else checked_wish(1, 0)
    stdout = sys.stdout.buffer
    with ExitStack() as stack:
        lexicon, finder_of = _on_ray(arguments, wish, stack) if arguments.ray else _here(arguments, wish)
        tallies = [_extract_file(arguments, lexicon, finder_of, stdout, *paths) for paths in files]
    return BAD_ROWS if any(tally.bad_rows for tally in tallies) else 0


def _files(arguments: argparse.Namespace) -> list[tuple[str, Path | None, Path | None]]:
    """Each input with its output and its review. For a folder, those are folders of files with the same names."""
    folder, out, review = Path(arguments.input), arguments.out, arguments.review
    if not folder.is_dir():
        return [(arguments.input, out, review)]
    shell.check_apart(arguments.input, out=out, review=review)
    names = [
        path.relative_to(folder)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix.lower() in _FOLDER_SUFFIXES
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if not names:
        raise InputError(f"The folder {folder} has no file that ends in {', '.join(_FOLDER_SUFFIXES)}.")
    for place in filter(None, (out, review)):
        if place.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{place} is inside {folder}, where a later run would read it. Choose another place.")
        for name in names:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
    return [(str(folder / name), out and out / name, review and review / name) for name in names]


def _here(arguments: argparse.Namespace, wish: Wish) -> tuple[Lexicon, _FinderOf]:
    extractor = shell.load_extractor(arguments)
    return extractor.lexicon, lambda *_: lambda jobs: extractor.stream(jobs, wish)


def _on_ray(arguments: argparse.Namespace, wish: Wish, stack: ExitStack) -> tuple[Lexicon, _FinderOf]:
    if arguments.ray == "local":
        # Despite its name, this is what keeps Ray's ports, which have no password, on loopback. It is read at import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    from runtime.cluster import ShippedModel
    from runtime.cluster.connecting import connection
    from runtime.cluster.files import Reading, find_on_cluster

    values = read_values(arguments.values) if arguments.values else {}
    lexicon = Folder.open(arguments.model, "model folder").lexicon().with_values(values)
    # Ray prints its news of dead workers to standard output, among the results.
    stack.enter_context(redirect_stdout(sys.stderr))
    stack.enter_context(connection(arguments.ray))
    model = ShippedModel(arguments.model, values)

    def finder_of(path: Path, choice: ColumnChoice, policy: Policy) -> Finder:
        reading = Reading(path.resolve(), choice, lexicon.schema, policy)
        return lambda _: find_on_cluster(reading, model, wish, arguments.device == "cuda", arguments.threads)

    return lexicon, finder_of


def _extract_file(
    arguments: argparse.Namespace,
    lexicon: Lexicon,
    finder_of: _FinderOf,
    stdout: BinaryIO,
    source: str,
    out_name: Path | None,
    review_name: Path | None,
) -> Tally:
    as_table = out_name is not None and format_for(out_name) is not JsonLines
    choice = shell.column_choice(arguments, lexicon.schema.attributes)
    with ExitStack() as stack:
        review, out = (path and stack.enter_context(whole_file(path)) for path in (review_name, out_name))
        table = stack.enter_context(open_table(source, choice.hints))
        layout = find_layout(table, choice)
        say(layout.reading() if source == arguments.input else f"{source}: {layout.reading()}")
        has_questions = isinstance(layout, Questions)
        if arguments.top_k and (as_table or not has_questions):
            raise InputError("--top-k needs rows with a question and a context, and JSON Lines as the output.")
        usual = _CELL_CONFIDENCE if as_table and not has_questions else 0
        least = usual if arguments.min_confidence is None else arguments.min_confidence
        policy = Policy(arguments.attributes, least, arguments.known_only, as_table)
        filling = Filling(lexicon, finder_of(table.path, choice, policy), layout, policy, say)
        writer = Writer(filling, layout, stack.enter_context(closing(Ledger())), reviews=review is not None)
        shows_progress = sys.stderr.isatty() and (out is not None or not stdout.isatty())
        total = sum(1 for _ in table.rows()) if shows_progress else None
        rows = stack.enter_context(tqdm(table.rows(), total=total, unit=" rows", disable=not shows_progress))
        if as_table and out:
            writer.write_table(rows, out)
        else:
            sink = stack.enter_context(out.open("wb")) if out else stdout
            writer.write_predictions(rows, sink, least if arguments.top_k else None)
        if review:
            writer.write_review(review)
    stdout.flush()
    say(_summary(filling.tally, as_table))
    return filling.tally


def _summary(tally: Tally, as_table: bool) -> str:
    asked, done = ("blank", "filled") if as_table else ("asked", "found")
    rows: Rows = [[name, count, tally.written[name], tally.held_back[name]] for name, count in tally.asked.items()]
    lines = [format_table(["attribute", asked, done, "held back"], rows)] if rows else []
    lines.append(f"{tally.rows:,} rows: {tally.written.total():,} of {tally.asked.total():,} {asked} cells {done}.")
    if tally.held_back:
        lines.append(f"{tally.held_back.total():,} answers were held back. The --review file says why.")
    if tally.bad_rows:
        lines.append(f"{tally.bad_rows:,} bad rows were kept as they were.")
    return "\n".join(lines)
