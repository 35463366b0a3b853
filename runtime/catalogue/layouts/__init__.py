"""The ways in which a table can hold products."""

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.table import Table
from runtime.catalogue.layouts.base import Layout
from runtime.catalogue.layouts.google import GoogleFeed
from runtime.catalogue.layouts.long import Long
from runtime.catalogue.layouts.magento import Magento
from runtime.catalogue.layouts.questions import Questions
from runtime.catalogue.layouts.shopify import Shopify
from runtime.catalogue.layouts.wide import Native, Wide
from runtime.catalogue.layouts.woocommerce import WooCommerce
from runtime.catalogue.review_line import is_review_header
from runtime.errors import DataError

__all__ = ["Layout", "Long", "Native", "Questions", "Wide", "find_layout"]


def find_layout(table: Table, choice: ColumnChoice) -> Layout:
    if is_review_header(table.columns):
        raise DataError("This is a review file. Give the file of products here, and this one after --review.")
    choice = choice.for_columns(table.columns)
    if table.is_nested and "attributes" in table.columns:
        return Native(table, choice)
    for shop in (Shopify, Magento, GoogleFeed, WooCommerce):
        if shop.fits(table):
            return shop(table, choice)
    if Long.fits(table.columns):
        return Long(table, choice)
    return (Questions if Questions.fits(table.columns, choice) else Wide)(table, choice)
