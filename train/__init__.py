"""From labelled products to a checkpoint."""
