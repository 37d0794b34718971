"""Matching the rows of two files: predictions with their truth, or a model with its baseline."""
