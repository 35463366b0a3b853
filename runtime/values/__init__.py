"""How a column writes its values: spellings, aliases and quantities."""
