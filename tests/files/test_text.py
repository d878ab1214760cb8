import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.text import decode, read_text
from engine import InputError

TEXT = "bot,owner\ncafé,Zoë – €\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_and_line_ending_reads_alike(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04...", "workbook"),
        (b"\xd0\xcf\x11\xe0...", "workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"x" * 101, "limit is 100 bytes"),
    ],
)
def test_a_file_that_is_not_small_text_is_refused_by_name_and_cause(tmp_path, data, cause):
    (tmp_path / "class.csv").write_bytes(data)
    with pytest.raises(InputError, match=rf"class\.csv: .*{cause}"):
        read_text(tmp_path / "class.csv", 100)


@pytest.mark.parametrize("name", ["Zoë", "José Núñez", "Håkon", "Þór", "Renée Çelik", "O’Neil"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows", [0, 50_000])
def test_one_western_name_is_read_right_wherever_it_stands(name, encoding, rows):
    text = "name\n" + "Ann Lee\n" * rows + f"{name}\n"
    assert decode(text.encode(encoding) + b"\x1a") == text


def test_a_file_at_the_limit_is_read(tmp_path):
    (tmp_path / "a").write_bytes(b"x" * 100)
    assert read_text(tmp_path / "a", 100) == "x" * 100


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "no such file"), ("", "folder"), ("a\0b", "name of a file")]
)
def test_a_path_that_is_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name, 100)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_give_clean_text_or_an_input_error(mark, data):
    try:
        text = decode(mark + data)
    except InputError:
        return
    assert not set(text) & set("\0\r\ufeff")
