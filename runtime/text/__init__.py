"""The text layer that training and the runtime share: cleaning, tokenising and windows."""
