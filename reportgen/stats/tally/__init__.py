"""Step 1: rows become counts, sums and score tables that add."""
