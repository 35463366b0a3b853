"""Hugging Face models for extractive questions, as model folders."""
