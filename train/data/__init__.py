"""What training learns from, prepared without PyTorch."""
