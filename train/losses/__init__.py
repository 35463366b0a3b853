"""The DT loss, and what it does with blanks."""
