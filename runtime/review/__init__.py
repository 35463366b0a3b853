"""`ave-review`: the page on which proposals are accepted, rejected and corrected."""
