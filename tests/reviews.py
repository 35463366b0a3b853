"""Review files, read and edited as a spreadsheet's user does, and a real `ave-review`."""

import csv
import re
import sys
from pathlib import Path

from tests.serving import Server, free_port
from tests.shop_files import as_csv

SHOP = [
    ["sku", "title", "description", "image", "category", "Brand", "Color"],
    ["001", "Hollis Loafer, Navy", "", "https://shop.example/1.jpg,https://shop.example/2.jpg", "Shoes", "Hollis", ""],
    ["002", "Hollis Brogue, Navy", "", "javascript:alert(1)", "Shoes", "Hollis", ""],
    ["003", "Hollis Ankle Boot", "<p>Color: <b>Navy</b></p><p>Dry &amp; warm.</p>", "", "Shoes", "Hollis", ""],
    ["004", "Hollis Loafer, Black", "", "", "Shoes", "Hollis", ""],
    ["005", "Hollis Sandal, Olive", "Its dye is Quetzal.", "", "Shoes", "Hollis", ""],
    ["006", "Hollis Slipper, Olive", "Its dye is Quetzal.", "", "Shoes", "Hollis", ""],
    ["007", "Hollis Ballet Flat, Burgundy", "", "", "Shoes", "Hollis", "Burgundy"],
]


def write_csv(path, rows, **dialect):
    Path(path).write_text(as_csv(rows, **dialect), encoding="utf-8")
    return str(path)


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def colors(path):
    return {row["sku"]: row["Color"] for row in read_rows(path)}


def decisions(path):
    lines = (line for line in read_rows(path) if line["decision"] or line["correction"])
    return {(line["id"], line["value"]): line["correction"] or line["decision"] for line in lines}


def edit(path, changes, **dialect):
    """`changes` has the cells to set, by id."""
    lines = [line | changes.get(line["id"], {}) for line in read_rows(path)]
    columns = list({name: None for line in lines for name in line})
    write_csv(path, [columns, *([line.get(name, "") for name in columns] for line in lines)], **dialect)


def ave_review(model, folder, *options, key=None, port=None):
    """It reviews the colours of products.csv in the folder, which is `SHOP` unless there is one."""
    if not (folder / "products.csv").exists():
        write_csv(folder / "products.csv", SHOP)
    port, start = port or free_port(), "from runtime.commands.entry import review; review()"
    files = [folder / "products.csv", "--out", folder / "out.csv", "--review", folder / "review.csv"]
    line = [sys.executable, "-c", start, model, *files, "--port", port, "--attributes", "Color", *options]
    return Server(line, port, key)


def run_header(server):
    return {"Review-Run": re.search(r'data-run="(\w+)"', server.client.get("/").text)[1]}
