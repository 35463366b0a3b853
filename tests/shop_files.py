"""Small exports in the shops' layouts."""

import csv
import io

SHOPIFY = [
    ["Handle", "Title", "Body (HTML)", "Vendor", "Type", "Option1 Name", "Option1 Value", "Variant SKU", "Image Src"],
    [
        "loafer",
        "Hollis Loafer",
        "<p>Made of <b>Suede</b>, in Navy or Red</p>",
        "Hollis",
        "Footwear",
        "Color",
        "Navy",
        "001",
        "",
    ],
    ["loafer", "Hollis Loafer, Navy", "", "", "", "", "Red", "002", ""],
    ["loafer", "", "", "", "", "", "", "", "https://shop.example/2.jpg"],
    [
        "lamp",
        "Hollis Lamp",
        "<p>BLACK Floor Lamp</p>\n<p>Thank you.</p>",
        "Hollis",
        "Indoor",
        "Title",
        "Default Title",
        "",
        "",
    ],
]
WOOCOMMERCE = [
    ["ID", "Type", "Name", "Description", "Categories", "Attribute 1 name", "Attribute 1 value(s)"],
    ["1", "variable", "Suede Loafer", "In Navy\\nor Red", "Footwear", "Color", "Navy, Red"],
    ["2", "variation", "Suede Loafer - Navy", "", "", "Color", ""],
    ["3", "simple", "Black Floor Lamp", "", "Home > Lamps", "", ""],
]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def from_csv(path, encoding="utf-8", **dialect):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file, **dialect))
