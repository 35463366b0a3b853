"""Catalogue files and their labels. The core never imports this."""
