"""Small exports in the shops' layouts."""

import csv
import html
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


def table(text):
    """Rows from lines whose cells stand between bars. A bar in a cell is written ¦."""
    return [[cell.strip().replace("¦", "|") for cell in line.split("|")] for line in text.strip().splitlines()]


COLOR = "Color (product.metafields.shopify.color-pattern)"
MATERIAL = "Material (product.metafields.custom.material)"
SHOPIFY_EXPORT = [
    [
        *("Handle", "Title", "Vendor", "Product Category", "Type", "Option1 Name", "Option1 Value"),
        *("Option1 Linked To", "Variant Price", "Google Shopping / Gender", COLOR, MATERIAL, "Status"),
    ],
    *table("""
    mule   | Vesna Mule                  | Vesna  | Shoes | Mules | Title | Default Title | | 30 | male | navy; ocean-blue | Felt | active
    loafer | Hollis Suede Loafer, Navy   |        | Shoes |       | Size  | 40            | | 50 |      |                  |      | draft
    loafer |                             |        |       |       |       | 41            | | 55 |      |                  |      |
    boot   | Hollis Leather Boot, Olive  | Hollis | Shoes | Boots | Title | Default Title | | 70 |      |                  |      | active
    kettle | Dalgety Kettle, 500ml, Navy | Pellam | Pots  | Pots  | Title | Default Title | | 20 |      |                  | Tin  | active
    """),  # noqa: E501
]
WOOCOMMERCE_EXPORT = [
    [
        *("ID", "Type", "SKU", "Name", "Regular price"),
        *(f"Attribute 1 {part}" for part in ("name", "value(s)", "visible", "global", "default")),
    ],
    *table("""
    1 | simple    | A   | Vesna Mule                |  30 | Color | Red    | 1 | 1 |
    2 | variable  | B   | Hollis Suede Loafer, Navy |     | Size  | 40, 41 | 1 | 1 | 40
    3 | variation | B40 | Hollis Suede Loafer, Navy |  50 | Size  | 40     |   | 1 |
    4 | simple    | C   | Hollis Boot, Olive        |  70 | Color |        | 0 | 1 |
    5 | simple    | D   | Hollis Sandal, Black      |  20 |       |        |   |   |
    """),
]
MAGENTO_EXPORT = table("""
    sku | store_view_code | attribute_set_code | name | weight | price | additional_attributes
    A |    | Default | Vesna Mule, Red                   | 0.6 | 30 | color=Ivory,material=Felt¦Wool,has_options=0
    A | fr | Default | Mule Vesna, Navy                  |     |    | material=Feutre
    B |    | Default | Hollis Suede Loafer, Navy         |     | 50 | brand=Hollis, Inc.
    C |    | Default | Fjellmark Loose Leaf Tea, 8 oz    |     |  9 |
""")
GOOGLE_FEED = table("""
    id | title | link | image_link | availability | price | color | gender
    A | Vesna Mule, Red                     | https://shop.example/a | https://shop.example/a.jpg | in_stock | 30 USD | Ivory/Tan | male
    B | Hollis Women's Suede Loafer, Navy   | https://shop.example/b | https://shop.example/b.jpg | in_stock | 50 USD |           |
    C | Pellam Hazelnut Ground Coffee, 250g | https://shop.example/c | https://shop.example/c.jpg | in_stock |  9 USD |           |
""")  # noqa: E501


def as_feed(rows, atom=False):
    def element(name, cell):
        tag = name if name in ("title", "link") else f"g:{name}"
        return f"\n    <{tag}>{html.escape(cell)}</{tag}>" if cell else ""

    item = "entry" if atom else "item"
    items = "".join(f"\n  <{item}>{''.join(map(element, rows[0], row))}\n  </{item}>" for row in rows[1:])
    google = 'xmlns:g="http://base.google.com/ns/1.0"'
    if atom:
        return f'<feed xmlns="http://www.w3.org/2005/Atom" {google}><title>Shop</title>{items}\n</feed>\n'
    return f'<?xml version="1.0"?>\n<rss version="2.0" {google}><channel><title>Shop</title>{items}\n</channel></rss>\n'
