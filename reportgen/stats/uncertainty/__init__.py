"""Step 3: intervals and tests, which follow from a metric's influence."""
