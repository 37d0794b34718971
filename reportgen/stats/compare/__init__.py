"""Step 5: two models, side by side."""
