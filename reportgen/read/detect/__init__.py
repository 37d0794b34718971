"""Step 2: from a header and a sample to a role for each column."""
