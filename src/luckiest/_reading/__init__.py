"""CSV text to a table of cells, and from there to a panel or to gate evidence."""

from luckiest._reading._returns import read_csv, read_table

__all__ = ["read_csv", "read_table"]
