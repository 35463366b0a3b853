"""How the time and memory of ave-train and ave-export grow with a catalogue of implied values.

No cell is in its text, so the encoder is not tuned: its cost is one pass over each product in each epoch.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from runtime.tabulating import format_table

_ROWS_PER_VALUE = 20


def write_catalogue(path: Path, rows: int) -> None:
    random = Random(0)

    def words(count: int) -> list[str]:
        return ["".join(random.choices("bcdfglmnprstaeiou", k=random.randint(5, 9))) for _ in range(count)]

    series, codes, others = words(rows // _ROWS_PER_VALUE), words(rows // _ROWS_PER_VALUE), words(3000)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["title", "Family", "Range"])
        for _ in range(rows):
            at = random.randrange(len(series))
            writer.writerow([" ".join([series[at], *random.choices(others, k=6)]), f"{codes[at]}x", f"Range {at % 12}"])


def measure(command: str, *arguments: object) -> list[float]:
    """CPU seconds and peak MB."""
    line = [Path(sys.executable).with_name(command), *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return [usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[200, 50_000, 200_000])
    table = []
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as name:
            data, checkpoint, model = (Path(name, part) for part in ("data.csv", "checkpoint", "model"))
            write_catalogue(data, rows)
            figures = measure("ave-train", data, "--out", checkpoint) + measure(
                "ave-export", checkpoint, "--out", model
            )
            table.append([rows, rows // _ROWS_PER_VALUE, *figures])
    print(format_table(["rows", "values", "ave-train, CPU s", "peak MB", "ave-export, CPU s", "peak MB"], table))


if __name__ == "__main__":
    main()
