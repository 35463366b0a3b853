"""Public data sets, their scoring protocols, and speed measurements."""
