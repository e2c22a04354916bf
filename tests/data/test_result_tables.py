import io

from attrigram.data.results import write_entries


def test_a_table_stays_aligned_with_wide_and_combining_characters():
    file = io.StringIO()
    write_entries([(([("label", label), ("n", "1")], "") for label in ["山川田", "e\u0301", "abc"])], file)
    assert file.getvalue().splitlines() == ["label   n", "山川田  1", "e\u0301       1", "abc     1"]
