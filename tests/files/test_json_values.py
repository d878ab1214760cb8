import json

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.files.json_values import read_values
from engine import InputError
from tests.texts import is_safe

VALUES = [{"moves": ["6H", "é"]}, {"players": 2}]
FORMS = [json.dumps(VALUES, indent=1), "\n".join(map(json.dumps, VALUES))]


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(FORMS), st.integers(0, 70), st.integers(0, 3), st.binary(max_size=3))
def test_a_damaged_file_gives_values_or_an_input_error(tmp_path_factory, text, at, cut, junk):
    path, data = tmp_path_factory.getbasetemp() / "damaged.json", text.encode()
    path.write_bytes(damaged := data[:at] + junk + data[at + cut :])
    try:
        values = [value for _, value in read_values(path)]
    except InputError as error:
        assert damaged != data
        assert "damaged.json" in str(error)
        assert is_safe(str(error))
    else:
        assert values == VALUES if damaged == data else values
