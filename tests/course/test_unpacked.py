"""Large archives are unpacked once, and the cache is never believed against them."""

import numpy as np
import pytest

from lessongrader import user_cache
from lessongrader.course.unpacked import unpacked

PIXELS = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setenv(user_cache.VARIABLE, str(tmp_path / "cache"))
    (file := tmp_path / "images.npz").write_bytes(bytes(2**20))
    unpacked(file, lambda: PIXELS)
    return file


def test_the_second_reading_unpacks_nothing_and_cannot_change_the_entry(archive):
    kept = unpacked(archive, lambda: pytest.fail("unpacked again"))
    assert np.array_equal(kept, PIXELS)
    assert not kept.flags.writeable


def test_another_archive_gets_its_own_examples(archive):
    (other := archive.with_name("other.npz")).write_bytes(bytes(2**20) + b"1")
    assert np.array_equal(unpacked(other, lambda: PIXELS + 1), PIXELS + 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-5],
        lambda content: content[:-1] + b"x",
        lambda content: content.replace(b"(2, 3, 4)", b"(2, 4, 3)"),
    ],
)
def test_a_damaged_entry_is_made_again(archive, damage):
    (entry,) = (user_cache.folder() / user_cache.ARRAYS).iterdir()
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    assert np.array_equal(unpacked(archive, lambda: PIXELS), PIXELS)
    assert entry.read_bytes() == sound
