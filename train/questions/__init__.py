"""Training the `pair` reader on SQuAD-style questions."""
