"""Step 3: a survey of every row settles the classes and groups, and rows become Predictions."""
