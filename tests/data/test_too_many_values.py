"""A file with too many values is refused before it is parsed, and no other file is."""

import gzip

import pytest

from luckiest import InputError, read_csv
from luckiest.data import _csv, _rows, _table


@pytest.mark.parametrize(
    "row",
    ["0.1,-0.2\n", "0,1;-0,2\r\n", '"0,1","-0,2"\n', "0.1\t-0.2\r", "  0.1    -0.2\n"],
)
def test_values_are_counted_first(row, save, monkeypatch):
    for module in (_table, _rows):
        monkeypatch.setattr(module, "MAX_VALUES", 500)
    assert len(read_csv(save(row * 250), returns=True).returns[1]) == 250
    monkeypatch.delattr(_csv, "_read_columns")  # so that parsing would fail in another way
    with pytest.raises(InputError, match="500 values"):
        read_csv(save(gzip.compress(row.encode() * 265)))
