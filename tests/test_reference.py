"""Every public name is explained where `help()` finds it, and the reference page is up to date."""

import inspect

import pytest
import reference
from note_codes import NOTE_CODES

PUBLIC = {k: v for names in reference.public_names().values() for k, v in names.items()}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_and_field_is_explained(name):
    thing = PUBLIC[name]
    assert thing.__doc__ and not thing.__doc__.startswith(f"{name}(")
    assert set(reference.needs_explaining(thing)) - set(reference.entries(thing)) == set()
    assert inspect.isclass(thing) or ">>>" in thing.__doc__
    assert [k for k, member in reference.members(thing).items() if not inspect.getdoc(member)] == []


def test_each_note_code_has_a_meaning_and_each_meaning_a_note():
    assert reference.note_codes() == set(NOTE_CODES)


def test_the_page_is_what_the_source_gives():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run python tests/reference.py"
