"""Step 4: what is built on the metrics: groups, operating points and curves."""
