"""The bit-sliced filter, which settles most splits without scoring them.

Read it in this order:

- `_line` turns a variant's *key*, which orders variants as their scores do, into sums over blocks.
- `_bound` derives how far a key computed that way, in whole numbers, can be from the true one.
- `_keys` computes those approximate keys, for thousands of halves at once.
- `_filter` decides what the bound allows, and scores the rest plainly.
- `_planes` is the arithmetic that all of this runs on.
"""
