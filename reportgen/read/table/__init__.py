"""What every format is read into, and how its cells are understood."""
