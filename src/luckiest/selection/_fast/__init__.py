"""The bit-sliced filter, which settles most splits without scoring them."""
