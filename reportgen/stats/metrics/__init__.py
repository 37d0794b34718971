"""Step 2: each metric states its value, its influence and its properties."""
