<<<<<<< HEAD
"""Labels, known values, and where they stand in a text."""
=======
"""How a column writes its values: spellings, aliases and quantities."""
>>>>>>> values
