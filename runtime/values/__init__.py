"""Labels, known values, and how a column writes them."""
