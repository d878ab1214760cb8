import random
import unicodedata

import pytest

from arena.competition.names import check_name, distinct_names, name_key
from engine import InputError

# Unicode's Default_Ignorable_Code_Point: what a renderer shows as nothing.
IGNORABLE = """00AD 034F 061C 115F-1160 17B4-17B5 180B-180F 200B-200F 202A-202E 2060-206F 3164
    FE00-FE0F FEFF FFA0 FFF0-FFF8 1BCA0-1BCA3 1D173-1D17A E0000-E0FFF"""


def ignorable():
    for span in IGNORABLE.split():
        first, _, last = span.partition("-")
        yield from map(chr, range(int(first, 16), int(last or first, 16) + 1))


def key_if_accepted(name):
    try:
        return name_key(check_name(name, "name"))
    except InputError:
        return None


@pytest.mark.parametrize(
    "name",
    ["Zoë", "李小龍", "Ольга", "محمد", "می\u200cخواهم", "श्रीनिवास", "ปิ่น", "O'Neil 2", "🃏", "❤️"],
)
def test_a_name_may_be_in_any_script(name):
    assert check_name(name, "name") == name


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ada", "ADA"),
        ("Straße", "STRASSE"),
        ("Ὀδυσσεύς", "ὈΔΥΣΣΕΎΣ"),
        ("ılık", "ILIK"),
        ("ali", "ALİ"),
        ("Zoë", "Zoe\u0308"),
        ("ada", "ａｄａ"),
        ("ada", "𝐚𝐝𝐚"),
        ("a b", " a\xa0\u2003b "),
    ],
)
def test_case_width_and_spacing_do_not_make_another_name(one, other):
    assert key_if_accepted(one) == key_if_accepted(other) is not None


@pytest.mark.parametrize(("one", "other"), [("Zoe", "Zoë"), ("bot 1 1", "bot 11"), ("李", "季")])
def test_names_that_look_different_are_different(one, other):
    assert name_key(one) != name_key(other)


def test_no_invisible_character_makes_another_name():
    for character in ignorable():
        assert key_if_accepted(f"a{character}da") in (None, "ada"), hex(ord(character))
        assert key_if_accepted(character) is None


@pytest.mark.parametrize("blank", "\u2800\u3164\uffa0\u115f\u1160\U0001d159")
def test_a_letter_that_draws_as_a_space_cannot_stand_for_one(blank):
    assert key_if_accepted(f"ada{blank}lovelace") in (None, "ada lovelace")


def test_no_change_of_case_makes_another_name():
    for character in map(chr, range(0x1F000)):
        for other in {character.upper(), character.lower(), character.title()} - {character}:
            assert name_key(character) == name_key(other), hex(ord(character))


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("", "is empty"),
        ("x" * 41, "limit is 40"),
        (" " * 1_000_000 + "x", "limit is 40"),
        ("a\x1b[2J", "U\\+001B"),
        ("a\u202eb", "U\\+202E"),
        ("a\udc80", "U\\+DC80"),
        ("x" + "\u0301" * 9, "too many marks"),
        ("x" + "\u0301\u0301\u200d" * 5, "too many marks"),
    ],
    ids=range(8),
)
def test_a_bad_name_is_refused_with_the_reason(name, complaint):
    with pytest.raises(InputError, match=complaint):
        check_name(name, "name")


def test_an_accepted_name_is_one_clean_line_and_checks_to_itself():
    chance = random.Random(1)
    for _ in range(5_000):
        name = "".join(chr(chance.randrange(chance.choice([128, 0x400, 0x3200]))) for _ in range(5))
        if key_if_accepted(name):
            stored = check_name(name, "name")
            assert check_name(stored, "name") == stored
            assert not any(unicodedata.category(c) in ("Cc", "Zl", "Zp") for c in stored)


def test_repeats_are_numbered_within_the_limit():
    assert distinct_names(["low", "LOW", "low-2", "low"]) == ["low", "LOW-2", "low-2-2", "low-3"]
    assert distinct_names(["abcdefg", "abcdefh"], 6) == ["abcdef", "abcd-2"]
