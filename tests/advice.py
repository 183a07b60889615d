"""Following a refusal's advice by machine."""

from luckiest._core import Option


def offers(error):
    """Each whole set of options that the message offers, in order."""
    found, is_open = [], False
    for part in error.args:
        if isinstance(part, Option):
            if is_open:
                found[-1][part.name] = part.value
        elif part == "\n ":
            found.append({})
            is_open = True
        elif part != " ":
            is_open = False
    return found
