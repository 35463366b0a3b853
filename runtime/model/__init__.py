"""A model folder, and how its networks are fed and run."""
