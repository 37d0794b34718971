"""Size limits. docs/inputs.md states each of them."""

CLASSES = 20_000
COLUMNS = 50_000
CELL_CHARACTERS = 1_000_000
LABEL_CHARACTERS = 1_000
LINE_CHARACTERS = 20_000_000
QUANTITY = 1e60  # the fourth power of a larger number, summed over many rows, would overflow
GROUPS = 2_000
NESTING = 100  # levels of JSON, or of a settings file
# JSON documents, workbooks and .npz archives cannot be read in blocks.
DOCUMENT_BYTES = 500_000_000
# Joins, paired comparisons and exact score tables hold every row at once.
ROWS_AT_ONCE = 20_000_000
SCORES_AT_ONCE = 60_000_000
# Past ROWS_AT_ONCE rows, only the different patients or customers are held, to see whether they repeat.
SUBJECTS = 10_000_000
# With --count, time grows with the rows that the table stands for.
COUNTED_ROWS = 1_000_000_000
