"""From a table of cells to series in time order. `_roles` decides what each column is."""
