"""The far end of `launching.Worker`. It needs the standard library alone."""

import json
import os
import pkgutil
import sys

if __name__ == "__main__":
    # Libraries print, so the replies get the pipe to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    calls = map(json.loads, sys.stdin)
    name, arguments = next(calls)
    target = pkgutil.resolve_name(name)(*arguments)
    print("null", file=replies, flush=True)
    for name, arguments in calls:
        print(json.dumps(getattr(target, name)(*arguments)), file=replies, flush=True)
