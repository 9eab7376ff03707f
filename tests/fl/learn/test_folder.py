import shutil

import numpy as np
import pytest
from PIL import Image
from uavchain import InputError
from uavchain.fl.learn import data, folder
from uavchain.fl.learn.params import DataParams


def picture(seed, size=(12, 12)):
    return Image.fromarray(np.random.default_rng(seed).integers(256, size=(*size, 3), dtype="u1"))


@pytest.fixture
def root(tmp_path):
    for label, name in enumerate(("field", "forêt")):
        (tmp_path / "images" / name).mkdir(parents=True)
        for index in range(10):
            picture(100 * label + index).save(tmp_path / "images" / name / f"{index}.png")
    return tmp_path / "images"


def load(root, cache=None, **params):
    return data.load(DataParams(name="folder", dir=root, **params), cache)


def parts(dataset):
    return dataset.train, dataset.validation, dataset.test


def digests(dataset):
    return [part.digest for part in parts(dataset)]


def test_each_class_is_split_and_described_without_loading(root):
    dataset = load(root)
    assert dataset.class_names == ("field", "forêt")
    assert [np.bincount(part.labels).tolist() for part in parts(dataset)] == [
        [6, 6],
        [2, 2],
        [2, 2],
    ]
    assert data.describe(DataParams(name="folder", dir=root)) == dataset.info
    assert dataset.info.shape == (3, 12, 12)


def test_stray_files_and_new_names_change_nothing(root):
    before = digests(load(root))
    for name in ("notes.txt", "cover.png", "field/Thumbs.db", "field/._1.png", "__MACOSX/a/1.png"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("stray")
    (root / "empty").mkdir()
    (root / "field" / "2019").mkdir()
    (root / "field" / "0.png").rename(root / "field" / "2019" / "last.PNG")
    assert digests(load(root)) == before


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("big.JPEG", Image.new("RGB", (300, 200), (100, 100, 100))),
        ("grey.bmp", Image.new("L", (5, 9), 100)),
        ("palette.gif", Image.new("L", (12, 12), 100).convert("P")),
        ("print.jpg", Image.new("CMYK", (12, 12), (155, 155, 155, 0))),
        ("clear.png", Image.new("RGBA", (12, 12), (0, 0, 0, 155))),
        ("deep.png", Image.fromarray(np.full((12, 12), 100 * 257, np.uint16))),
        ("float.tif", Image.fromarray(np.full((12, 12), 100 / 255, np.float32))),
        ("small.webp", Image.new("RGB", (3, 3), (100, 100, 100))),
    ],
)
def test_any_size_mode_and_format_gives_the_same_grey(root, name, image):
    image.save(root / "field" / name)
    pixels = np.concatenate([part.pixels for part in parts(load(root))]).astype(int)
    assert (np.abs(pixels - 100).max(axis=(1, 2, 3)) <= 1).sum() == 1


def test_a_photo_is_turned_upright(root):
    before, exif = digests(load(root)), Image.Exif()
    exif[0x0112] = 6
    picture(0).transpose(Image.Transpose.ROTATE_90).save(root / "field" / "0.png", exif=exif)
    assert digests(load(root)) == before


def test_grey_images_have_one_channel_at_the_size_asked_for(root):
    for path in root.glob("*/*.png"):
        Image.open(path).convert("L").save(path)
    assert load(root, image_px=8).info.shape == (1, 8, 8)


def test_copies_of_an_image_never_land_in_two_parts(root):
    for path in sorted(root.glob("*/*.png")):
        for copy in range(3):
            shutil.copy(path, path.with_stem(f"{path.stem} copy {copy}"))
    shutil.copytree(root / "field", root / "meadow")
    found = [{image.tobytes() for image in part.pixels} for part in parts(load(root))]
    assert sum(map(len, found)) == len(set.union(*found)) == 20


@pytest.mark.parametrize("damage", ["cut", "empty", "text", "dangling", "out of range"])
def test_an_unreadable_image_is_named(root, tmp_path, damage):
    path = root / "field" / "3.png"
    content = {"cut": path.read_bytes()[:200], "empty": b"", "text": b"<html>"}
    path.unlink()
    if damage in content:
        path.write_bytes(content[damage])
    elif damage == "dangling":
        path.symlink_to(root / "nowhere")
    else:
        Image.fromarray(np.full((4, 4), 900, np.float32)).save(path, "TIFF")
    with pytest.raises(InputError, match=r"3\.png.*replace or remove"):
        load(root, tmp_path / "cache")


def test_a_folder_of_the_wrong_shape_is_explained(root):
    with pytest.raises(InputError, match="is not a folder"):
        load(root / "nowhere")
    with pytest.raises(InputError, match="at least 2 classes"):
        load(root / "field")
    (root / "field").rename(root / "train")
    (root / "forêt").rename(root / "test")
    with pytest.raises(InputError, match="splits, not classes"):
        load(root)
    (root / "rare").mkdir()
    picture(0).save(root / "rare" / "0.png")
    with pytest.raises(InputError, match="rare has 1 images"):
        load(root)


@pytest.mark.parametrize(
    ("limit", "remedy"), [("MAX_IMAGES", "use fewer"), ("MAX_PIXEL_BYTES", "data.image_px")]
)
def test_a_folder_past_a_limit_is_refused(root, monkeypatch, limit, remedy):
    monkeypatch.setattr(folder, limit, 19)
    with pytest.raises(InputError, match=remedy):
        load(root)


def test_the_cache_serves_until_an_image_changes(root, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    cache.write_text("damaged")
    before = digests(load(root, cache))
    with monkeypatch.context() as patch:
        patch.delattr(folder, "_decode")
        assert digests(load(root, cache)) == before == digests(load(root, cache))
    picture(999).save(root / "field" / "0.png")
    assert before != digests(load(root, cache)) == digests(load(root))
