"""Scoring and tuning. The core never imports this."""
