"""The steps that `_build` takes from series to returns: checks, units, periods and gaps."""
