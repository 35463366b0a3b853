"""Each shop's importer in small, written from its own rules and sharing no code with ours.

Each takes the shop's export and a file to import, as rows with a header. It raises `Rejected`, or gives what the
shop then holds: {product: {field: value}}.
"""

import re
from xml.etree import ElementTree

GOOGLE_LISTS = {"gender": {"male", "female", "unisex"}, "age_group": {"newborn", "infant", "toddler", "kids", "adult"}}


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def filled(cells):
    return {name: cell for name, cell in cells.items() if cell}


def shopify(export, upload, definitions=()):
    """From "Using CSV files to import and export products". `definitions` are the metafields made since the export."""

    def products(rows):
        grouped = {}
        for record in records(rows):
            grouped.setdefault(record["Handle"], []).append(record)
        return grouped

    def path(column):
        return match[1] if (match := re.fullmatch(r".+ \(product\.metafields\.(.+)\)", column)) else ""

    def variants(rows):
        options = [[row.get(f"Option{number} Value", "") for number in (1, 2, 3)] for row in rows]
        return [values for values in options if any(values)]

    require({"Handle", "Title"} <= {*upload[0]}, "Handle and Title are required")
    for column in upload[0]:
        require(column in export[0] or path(column) in definitions, f"{column} is no column and no defined metafield")
    has_variant_data = any(column.startswith(("Variant", "Option")) for column in upload[0])
    require(not has_variant_data or "Option1 Value" in upload[0], "the variants would be deleted")
    before = products(export)
    shop = {handle: filled(rows[0]) for handle, rows in before.items()}
    for handle, (first, *rest) in products(upload).items():
        old = before[handle][0]
        require(not has_variant_data or variants([first, *rest]) == variants(before[handle]), "variants change")
        for column, cell in first.items():
            is_linked = f"product.metafields.{path(column)}" in [old.get(f"Option{n} Linked To") for n in (1, 2, 3)]
            require(not is_linked or (has_variant_data and cell == old[column]), "it is connected to an option")
            if cell == old.get(column, ""):
                continue
            require(not any(row[column] for row in rest), "only the first row has the product's fields")
            require("\n" not in cell, "a single line is expected")
            if path(column).startswith("shopify."):
                users = [rows[0] for rows in before.values() if rows[0][column]]
                category = first.get("Product Category")
                require(category and category in [it["Product Category"] for it in users], "Owner subtype differs")
                handles = {handle for it in users for handle in it[column].split("; ")}
                require(handles >= {*cell.split("; ")}, f"no metaobject has a handle of {cell!r}")
            elif allowed := GOOGLE_LISTS.get(column.removeprefix("Google Shopping / ").lower().replace(" ", "_")):
                require(cell in allowed, f"{cell!r} is not one of Google's values")
        # A blank clears its field, a missing column keeps it, and a missing Status is "active".
        defaults = {"Status": "active"} if "Status" in old else {}
        shop[handle] = filled(old | defaults | first)
    return shop


def woocommerce(export, upload, slot=("Attribute {} name", "Attribute {} value(s)", "Attribute {} global")):
    """From `WC_Product_CSV_Importer` and `set_product_data`. A row's attributes replace all the product's."""

    def attributes(record):
        found = {}
        for number in range(1, len(record)):
            name, values, is_global = (record.get(column.format(number), "") for column in slot)
            values = re.sub(r"^'(?=[=+\-@])", "", values)
            listed = [it.strip().replace("\\,", ",") for it in re.split(r"(?<!\\),", values) if it.strip()]
            if name and listed:
                require((key := ("pa_" if is_global == "1" else "") + name) not in found, f"{name} is there twice")
                require(is_global == "1" or "|" not in values, "a bar separates the stored values")
                found[key] = listed
        return found

    for column in upload[0]:
        require(column in export[0] or re.search(r"(?i)attribut.* \d+", column), f"{column} maps to nothing")
    before = {record["ID"]: record for record in records(export)}
    shop = {number: attributes(record) for number, record in before.items()}
    taxonomies = {name for own in shop.values() for name in own if name.startswith("pa_")}
    for record in records(upload):
        old, new = shop[record["ID"]], attributes(record)
        require(before[record["ID"]]["Type"] != "variation" or new == old, "a variation's attributes change")
        require(all(f"pa_{name}" not in taxonomies for name in new.keys() - old), "local beside a global attribute")
        shop[record["ID"]] = new or old
    return shop


def magento(export, upload, attributes):
    """From `CatalogImportExport`, with Add/Update. `attributes` has each dropdown's options, and None for a text."""

    def unpack(cell):
        pairs, code = {}, None
        for part in cell.split(","):
            if "=" in part:
                code, value = part.split("=", 1)
                pairs[code] = value
            elif code:
                pairs[code] += f",{part}"
        return pairs

    def cells(record):
        packed = unpack(record.pop("additional_attributes", ""))
        return (record.pop("sku"), record.pop("store_view_code", "")), filled(record | packed)

    for column in upload[0]:
        require(re.fullmatch("[a-z][a-z0-9_]*", column), f"Column names: {column!r} are invalid")
    shop = dict(map(cells, records(export)))
    for key, new in map(cells, records(upload)):
        for code, value in new.items() - shop[key].items():
            require(not key[1], "a store view's value changes")
            require(code != "weight" or re.fullmatch(r"[\d.]+", value), "weight must be a decimal")
            require(code in attributes, f"there is no attribute {code}")
            require(not attributes[code] or {*value.split("|")} <= attributes[code], f"{value!r} is no option")
        shop[key] |= new
    return shop


def google(export, upload):
    """From the product data specification. The upload may be the whole feed or a supplemental one."""
    limits = {"color": (100, 3), "material": (200, 3), "pattern": (100, 100), "size": (100, 100), "brand": (70, 70)}
    shop = {record["id"]: filled(record) for record in records(export)}
    for record in records(upload):
        for name, value in filled(record).items() - shop[record["id"]].items():
            require(name in limits or name in GOOGLE_LISTS, f"{name} is not an attribute")
            require(value in GOOGLE_LISTS.get(name, [value]), f"{value!r} is not a {name}")
            length, count = limits.get(name, (100, 1))
            require(len(value) <= length and len(parts := value.split("/")) <= count, f"{name} is too long")
            require(value.isprintable() and not value.startswith(("'=", "'-")), f"{value!r} is garbled")
            if name in ("color", "material", "size"):
                require(not re.search(r";|\||, ", value), "several values take slashes")
            if name == "color":
                require(all(len(it) <= 40 and not re.fullmatch(r"\d+|#.*|[a-zA-Z]", it) for it in parts), "no color")
        shop[record["id"]] |= filled(record)
    return shop


def feed_rows(xml):
    """An RSS or Atom feed as rows with a header. Only the standard elements may be outside Google's namespace."""
    items = []
    for item in ElementTree.fromstring(xml).iter():
        if item.tag in ("item", "{http://www.w3.org/2005/Atom}entry"):
            items.append(cells := {})
            for element in item:
                name = element.tag.rpartition("}")[2]
                is_google = element.tag.startswith("{http://base.google.com/ns/1.0}")
                require(is_google or name in ("title", "description", "summary", "link"), f"{name} has no namespace")
                require(name not in cells, f"{name} is there twice")
                cells[name] = "".join(element.itertext()).strip()
    header = list({name: None for cells in items for name in cells})
    return [header, *([cells.get(name, "") for name in header] for cells in items)]
