"""Step 3: a survey of every row finds the classes and groups, and cells become Rows."""
