"""Ways to settle most splits without scoring them. Each gives just what plain scoring would.

The bit-sliced *filter* finds each winner, and brackets its rank. Read it in this order:

- `_line` turns a variant's *key*, which orders variants as their scores do, into sums over blocks.
- `_bound` derives how far a key computed that way, in whole numbers, can be from the true one.
- `_keys` computes those approximate keys, for thousands of halves at once.
- `_filter` decides what the bound allows, and scores the rest plainly.
- `_planes` is the arithmetic that all of this runs on.

*Margins* are slower and finer. They close a bracket, and take over where the filter gives up:

- `_margins` compares all variants with one score in one half, and derives its own bound.
- `_ranks` decides what that bound allows, and scores the rest plainly.
- `_packed` is the arithmetic that these run on.
"""
