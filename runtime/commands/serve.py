"""ave-serve"""

import argparse
import os
from collections.abc import Sequence

from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import InputError
from runtime.extractor import Extractor
from runtime.serving import limits

KEY_VARIABLE = "AVE_API_KEY"
_SHORTEST_KEY = 16


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-serve",
        description="Serve a model over HTTP.",
        epilog=f"If {KEY_VARIABLE} is set, requests must carry it. Any host but loopback needs it.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1")
    add("--port", type=port_number, default=8000, metavar="P", help="default: 8000; 0 takes a free one")
    add(
        "--queue",
        type=shell.positive,
        default=limits.REQUESTS,
        metavar="N",
        help="requests at once (default: %(default)s)",
    )
    shell.add_model_options(parser)
    add("--encoding", metavar="NAME", help="of the --values file, if it is not Unicode")
    return shell.run(parser, _serve, argv)


def _serve(arguments: argparse.Namespace) -> None:
    from runtime.serving.app import create_app
    from runtime.serving.server import listen, serve

    key = api_key(arguments.host)
    engine = shell.load_engine(arguments)
    # This encodes the attributes' queries, so that no request waits for them.
    Extractor(engine).extract("warm up", engine.assets.schema.attributes[: limits.ATTRIBUTES] or ["name"])
    app = create_app(engine, key, arguments.queue)
    with listen(arguments.host, arguments.port) as listener:
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        say(f"Serving {arguments.model} on the {engine.sessions.device} at http://{host}:{port}")
        serve(app, listener)


def api_key(host: str) -> str | None:
    from runtime.serving.middleware import is_loopback

    key = os.environ.get(KEY_VARIABLE)
    if key is not None and (len(key := key.strip()) < _SHORTEST_KEY or not (key.isascii() and key.isprintable())):
        raise InputError(f"{KEY_VARIABLE} must be at least {_SHORTEST_KEY} printable ASCII characters.")
    if key is None and not is_loopback(host):
        raise InputError(f"Other machines could reach {host!r}, so it needs an API key. Set {KEY_VARIABLE}.")
    return key


def port_number(text: str) -> int:
    if not 0 <= int(text) < 1 << 16:
        raise argparse.ArgumentTypeError("must be from 0 to 65535")
    return int(text)
