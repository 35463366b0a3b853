"""ave-extract"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tqdm import tqdm

from runtime.catalogue.filling import Filling, Policy, Tally
from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.json_lines import JsonLines
from runtime.catalogue.layouts import find_layout
from runtime.catalogue.ledger import Ledger
from runtime.catalogue.writing import Writer, whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.tabulating import Rows, format_table

BAD_ROWS = 3
"""The exit status of a run that finished, but had to keep some rows as they were."""
# By default a cell is filled only if its value is more likely right than wrong.
_CELL_CONFIDENCE = 0.5


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-extract", description="Fill the blank attributes of a catalogue.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("input", metavar="INPUT", help="CSV, TSV, xlsx, Parquet or JSON Lines, or - for standard input")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="its suffix is the format (default: JSON Lines on standard output)",
    )
    add("--review", type=Path, metavar="FILE", help="each answer with its evidence, the least sure first")
    add("--attributes", type=shell.names, metavar="A,B", help="look for these only")
    add("--known-only", action="store_true", help="write known values only; new ones go to the review")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    return shell.run(parser, _extract, argv)


def _extract(arguments: argparse.Namespace) -> int:
    shell.check_apart(arguments.input, arguments.values, out=arguments.out, review=arguments.review)
    formats = [format_for(path) if path else JsonLines for path in (arguments.out, arguments.review)]
    as_table = formats[0] is not JsonLines
    extractor = shell.load_extractor(arguments)
    choice = shell.column_choice(arguments, extractor.attributes)
    with ExitStack() as stack:
        review, out = (path and stack.enter_context(whole_file(path)) for path in (arguments.review, arguments.out))
        table = stack.enter_context(open_table(arguments.input, choice.hints))
        layout = find_layout(table, choice)
        say(layout.reading())
        usual = _CELL_CONFIDENCE if as_table else 0
        least = usual if arguments.min_confidence is None else arguments.min_confidence
        policy = Policy(arguments.attributes, least, arguments.known_only, as_table)
        filling = Filling(extractor, layout, policy, say)
        writer = Writer(filling, layout, stack.enter_context(closing(Ledger())), reviews=review is not None)
        shows_progress = sys.stderr.isatty() and (out is not None or not sys.stdout.isatty())
        total = sum(1 for _ in table.rows()) if shows_progress else None
        rows = stack.enter_context(tqdm(table.rows(), total=total, unit=" rows", disable=not shows_progress))
        if as_table:
            writer.write_table(rows, out)
        else:
            writer.write_predictions(rows, stack.enter_context(out.open("wb")) if out else sys.stdout.buffer)
        if review:
            writer.write_review(review)
    sys.stdout.flush()
    say(_summary(filling.tally, as_table))
    return BAD_ROWS if filling.tally.bad_rows else 0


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
