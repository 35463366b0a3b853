"""Labels, known values, and where they stand in a text."""
