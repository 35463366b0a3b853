"""How every command starts and ends, and the options that several share."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.review_file import is_review_file
from runtime.catalogue.values import read_values
from runtime.commands.entry import INTERRUPTED, TERMINATED
from runtime.errors import AveError, InputError
from runtime.model.assets import Assets
from runtime.model.sessions import DEVICES
from runtime.pipeline.engine import Engine

_EXTRA_OF = {
    **dict.fromkeys(["accelerate", "onnx", "onnxscript", "safetensors", "torch", "transformers"], "train"),
    **dict.fromkeys(["fastapi", "prometheus_client", "pydantic", "starlette", "uvicorn"], "serve"),
    "pyarrow": "parquet",
    "ray": "ray",
}


def say(message: str) -> None:
    """Write to standard error, above any progress bar. Standard output is for results."""
    tqdm.write(message, file=sys.stderr)


def run(
    parser: argparse.ArgumentParser,
    work: Callable[[argparse.Namespace], int | None],
    argv: Sequence[str] | None,
) -> int:
    """Parse the arguments, do the work, and turn the expected failures into one line and an exit status."""
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # SIGTERM becomes an exception, so that unfinished output files are removed.
    usual = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        status = work(arguments) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_OF:
            raise
        extra = _EXTRA_OF[error.name]
        say(f"{parser.prog}: error: {error.name} is missing. Install ave-extractor with the extra [{extra}].")
    except (AveError, OSError) as error:
        say(f"{parser.prog}: error: {error}")
    finally:
        signal.signal(signal.SIGTERM, usual)
    return 1


def add_column_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--text-column", action="append", default=[], metavar="NAME", help="a column of text; may be repeated")
    add("--category-column", metavar="NAME", help='the column of categories, or "" for none')
    add(
        "--attribute-column",
        action="append",
        default=[],
        type=attribute_column,
        metavar="ATTRIBUTE=NAME",
        help="the column that holds an attribute under another name; may be repeated",
    )
    add("--encoding", metavar="NAME", help="of a text file (default: detected)")
    add("--sheet", metavar="NAME", help="of a workbook that has products on several")


def column_choice(arguments: argparse.Namespace, attributes: Sequence[str] = ()) -> ColumnChoice:
    mapped = {column: attribute for attribute, column in arguments.attribute_column}
    return ColumnChoice(
        arguments.text_column, arguments.category_column, attributes, arguments.encoding, arguments.sheet, mapped
    )


def model_column_choice(arguments: argparse.Namespace, assets: Assets) -> ColumnChoice:
    return replace(column_choice(arguments, assets.schema.attributes), trained=assets.profile.columns)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--values", metavar="FILE", help="more known values of the attributes, and their aliases")
    parser.add_argument("--device", choices=("auto", *DEVICES), default="auto", help="default: auto")
    parser.add_argument("--threads", type=positive, metavar="N", help="default: every available core")


def add_confidence_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--min-confidence", type=probability, metavar="P", help="leave out less certain answers")


def load_engine(arguments: argparse.Namespace) -> Engine:
    engine = Engine.load(arguments.model, arguments.device, arguments.threads)
    return engine.with_values(read_values(arguments.values, arguments.encoding)) if arguments.values else engine


def check_apart(*inputs: str | None, **outputs: Path | None) -> None:
    """Refuse to write over an input or a review file, or two outputs to one file."""
    taken = [Path(name).resolve() for name in inputs if name]
    for option, path in outputs.items():
        if path is None:
            continue
        if path.resolve() in taken or (path.exists() and any(t.exists() and path.samefile(t) for t in taken)):
            raise InputError(f"--{option} {path} is a file that this run also reads or writes. Choose another.")
        if option != "review" and is_review_file(path):
            raise InputError(f"--{option} {path} is a review file, whose decisions would be lost. Choose another.")
        taken.append(path.resolve())


def names(text: str) -> list[str]:
    found = [name.strip() for name in text.split(",") if name.strip()]
    if not found:
        raise argparse.ArgumentTypeError("give at least one name")
    return found


def attribute_column(text: str) -> tuple[str, str]:
    attribute, _, column = map(str.strip, text.partition("="))
    if not attribute or not column:
        raise argparse.ArgumentTypeError("give the attribute and the column, such as Color=Farbe")
    return attribute, column


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)
