import base64
import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from foo_operator.kube.cursor import Cursor
from foo_operator.kube.errors import WatchError

versions = st.lists(st.integers(1, 2**63 - 1).map(str), min_size=1, max_size=16).map(tuple)


@seed(1)
@given(versions, st.sampled_from([None, 0, 1]), st.text())
def test_a_cursor_survives_a_url_unescaped(versions, listing, after):
    cursor = Cursor("query", versions, listing, after)
    assert cursor.encode().replace("-", "").replace("_", "").isalnum()
    assert Cursor.decode(cursor.encode()) == cursor


def test_a_cut_cursor_is_never_taken_for_another():
    whole = Cursor("query", ("12", "345"), 1, "default/shop").encode()
    for length in range(len(whole)):
        with pytest.raises(WatchError, match="malformed"):
            Cursor.decode(whole[:length])


@pytest.mark.parametrize(
    "fields",
    [
        {},
        ["query", [], None, ""],
        ["query", ["0"], None, ""],
        ["query", [""], None, ""],
        ["query", [5], None, ""],
        ["query", ["5"], 2, ""],
        ["query", ["5"], -1, ""],
        ["query", ["5"], 0.0, ""],
        ["query", ["5"], 0, None],
    ],
)
def test_a_cursor_that_no_line_could_have_is_malformed(fields):
    with pytest.raises(WatchError, match="malformed"):
        Cursor.decode(base64.urlsafe_b64encode(json.dumps(fields).encode()).decode())
