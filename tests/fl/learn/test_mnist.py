import gzip
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torchvision
from uavchain import InputError, WorkError
from uavchain.fl.learn import data
from uavchain.fl.learn.params import DataParams

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
LABELS = "t10k-labels-idx1-ubyte"


def contents(images):
    return {image.tobytes() for image in images.pixels}


@pytest.fixture
def copy(public_data, tmp_path):
    """A folder of links to MNIST's files, less the test labels, whose bytes come with it."""
    for path in (public_data / "MNIST" / "raw").glob("*-ubyte"):
        if path.name != LABELS:
            (tmp_path / path.name).symlink_to(path)
    return tmp_path, (public_data / "MNIST" / "raw" / LABELS).read_bytes()


def test_the_bundled_parts_share_no_image():
    subset = data.load(DataParams())
    parts = (subset.train, subset.validation, subset.test)
    assert [len(part) for part in parts] == [9000, 2000, 2000]
    assert len(set.union(*map(contents, parts))) == 13_000
    assert subset.info == data.describe(DataParams())


def test_full_mnist_is_what_torchvision_reads_and_holds_the_subset(public_data):
    params = DataParams(name="mnist", dir=public_data)
    full, subset = data.load(params), data.load(DataParams())
    reference = torchvision.datasets.MNIST(public_data)
    assert np.array_equal(np.r_[full.train.pixels, full.validation.pixels][:, 0], reference.data)
    assert np.array_equal(np.r_[full.train.labels, full.validation.labels], reference.targets)
    assert full.info == data.describe(params)
    for part in ("train", "validation", "test"):
        assert contents(getattr(subset, part)) <= contents(getattr(full, part))


@pytest.mark.skipif(not FASHION.is_dir(), reason="install Debian's dataset-fashion-mnist")
def test_fashion_mnist_is_read_from_gzip_files():
    fashion = data.load(DataParams(name="fashion-mnist", dir=FASHION))
    assert np.bincount(fashion.test.labels).tolist() == [1000] * 10
    assert fashion.train.pixels.mean() / 255 == pytest.approx(fashion.mean, abs=1e-3)


def test_one_set_is_not_taken_for_the_other(public_data):
    with pytest.raises(InputError, match="does not hold FashionMNIST"):
        data.load(DataParams(name="fashion-mnist", dir=public_data / "MNIST"))


@pytest.mark.parametrize(
    ("name", "damage", "fault"),
    [
        ("other", lambda good: good, "is missing"),
        (LABELS, lambda good: good[:-1], "is truncated"),
        (LABELS, lambda good: good + b"\0", "not the expected"),
        (LABELS, lambda good: good[:-1] + b"\x0a", "label above 9"),
        (f"{LABELS}.gz", lambda good: gzip.compress(good)[:-20], "fresh copy"),
    ],
)
def test_a_bad_file_is_named(copy, name, damage, fault):
    folder, labels = copy
    (folder / name).write_bytes(damage(labels))
    with pytest.raises(InputError, match=f"{LABELS}.*{fault}"):
        data.load(DataParams(name="mnist", dir=folder))


@pytest.fixture
def mirror_url(tmp_path, monkeypatch):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_mnist_is_downloaded_once_through_torchvision(copy, mirror_url, monkeypatch, capsys):
    mirror, labels = copy
    (mirror / LABELS).write_bytes(labels)
    resources = []
    for path in sorted(mirror.glob("*-ubyte")):
        path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes(), 0))
        resources.append((f"{path.name}.gz", None))
    monkeypatch.setenv("XDG_CACHE_HOME", str(mirror / "cache"))
    monkeypatch.setattr(torchvision.datasets.MNIST, "resources", resources)
    monkeypatch.setattr(torchvision.datasets.MNIST, "mirrors", [f"{mirror_url}none/"])
    with pytest.raises(WorkError, match=r"cannot download MNIST.*data\.dir"):
        data.load(DataParams(name="mnist"))
    for mirrors in ([mirror_url], []):
        monkeypatch.setattr(torchvision.datasets.MNIST, "mirrors", mirrors)
        assert len(data.load(DataParams(name="mnist")).test) == 10_000
    assert capsys.readouterr() == ("", "")


def test_all_that_an_auditor_needs_loads_without_torch():
    modules = "cheats, checkpoint, codec, data, merge, partition, workers"
    program = f"import sys; from uavchain.fl.learn import {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
