"""Step 1: from a path, a stream or an object in memory to blocks of columns."""
