"""ave-review"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.table import Row
from runtime.catalogue.requests import Policy
from runtime.catalogue.review_file import ReviewFile
from runtime.commands import shell
from runtime.commands.serve import KEY_VARIABLE, api_key, port_number
from runtime.commands.shell import say
from runtime.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-review",
        description="Check the proposed values in your browser, and write the file to import.",
        epilog=f"If {KEY_VARIABLE} is set, the page asks for it. Any host but loopback needs it.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("input", metavar="INPUT", help="the file of products")
    add("--out", type=Path, required=True, metavar="FILE", help="the file to import, which the page's button writes")
    add("--review", type=Path, required=True, metavar="FILE", help="the record of your decisions, new or existing")
    add("--whole-file", action="store_true", help="write every row and column, not just what the changes need")
    add("--attributes", type=shell.names, metavar="A,B", help="review these only")
    add("--known-only", action="store_true", help="write a new value only once it is accepted")
    add("--evidence-only", action="store_true", help="write an inferred value only once it is accepted")
    add("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1")
    add("--port", type=port_number, default=8001, metavar="P", help="default: 8001; 0 takes a free one")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _review, argv)


def _review(arguments: argparse.Namespace) -> None:
    from runtime.review.app import create_app
    from runtime.review.loading import Source
    from runtime.review.saving import open_review
    from runtime.serving.server import listen, serve

    key, out, review = api_key(arguments.host), arguments.out, ReviewFile(arguments.review, arguments.encoding)
    _check_files(arguments)
    with ExitStack() as stack:
        stack.enter_context(review.locked())
        listener = stack.enter_context(listen(arguments.host, arguments.port))
        engine = shell.load_engine(arguments)
        choice = shell.model_column_choice(arguments, engine.assets)
        table = stack.enter_context(open_table(arguments.input, choice.hints))
        policy = Policy(
            arguments.attributes,
            arguments.min_confidence,
            arguments.known_only,
            evidence_only=arguments.evidence_only,
            review=review,
        )

        def with_progress(rows: Iterator[Row]) -> Iterable[Row]:
            total = sum(1 for _ in table.rows()) if sys.stderr.isatty() else None
            return tqdm(rows, total=total, unit=" rows", disable=total is None, leave=False)

        session, files = open_review(
            Source(engine, table, choice, policy, out, not arguments.whole_file), say, with_progress
        )
        names = {"input": Path(arguments.input).name, "out": str(out), "review": str(review.path)}
        app = create_app(session, files, names, key)
        host, port = listener.getsockname()[:2]
        with files.kept_up():
            say(f"Open http://{f'[{host}]' if ':' in host else host}:{port} in your browser. Ctrl-C stops the review.")
            serve(app, listener, ctrl_c_drains=True)
    say(f"Your decisions are in {review.path}.")


def _check_files(arguments: argparse.Namespace) -> None:
    source, out = Path(arguments.input), arguments.out
    if source.is_dir():
        raise InputError(f"{source} is a folder. ave-review takes one file at a time.")
    shell.check_apart(arguments.input, arguments.values, out=out, review=arguments.review)
    format_for(out)
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"Cannot write {out}: {'it is a folder' if out.is_dir() else 'there is no such folder'}.")
