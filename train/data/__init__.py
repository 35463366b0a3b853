"""From labelled products or questions to batches of examples."""
