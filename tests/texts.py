"""What may reach a terminal or a log."""

from unicodedata import category

_OF_EMOJI = {0x200C, 0x200D, *range(0xE0020, 0xE0080), *range(0x1F000, 0x1FB00)}


def is_safe(text):
    """It has no control code or line break. Any space, and the parts of an emoji, are text."""
    return all(c.isprintable() or category(c) == "Zs" or ord(c) in _OF_EMOJI for c in text)
