"""A folder of images as data."""

from PIL import Image

from tests.front_ends.drawings import disc, picture
from tests.terminal import run, write


def test_every_file_in_a_folder_is_read_or_counted(tmp_path):
    grammar = write(tmp_path / "g.asg", "grammar g\ninput contour(samples=8)\nterminal p = any\nrule S -> p+")
    (folder := tmp_path / "photos").mkdir()
    Image.fromarray(picture(disc(9, 20 + 20j), (40, 40))).save(folder / "a.JFIF", "JPEG")
    for name in "b.heic", "c.HEIC", "notes", "Thumbs.db":
        write(folder / name, "?")
    ran = run("run", grammar, folder)
    assert [(each["id"], each["status"]) for each in ran.records] == [("a.JFIF", "accepted")]
    assert "left out 2 .heic files and 1 suffixless file:" in ran.err
    assert "is not a PNG" in run("run", grammar, folder / "b.heic").records[0]["message"]
