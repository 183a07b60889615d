"""From CSV text to a table of cells."""
