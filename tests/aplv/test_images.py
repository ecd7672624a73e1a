"""A user's folder of images."""

import sys

import numpy as np
import pytest
from PIL import Image

import pata
from pata.aplv import Images, Treasures


def pixels(kind, number=0):
    levels = np.random.default_rng(kind).integers(256, size=(6, 6)).repeat(8, 0).repeat(8, 1)
    levels[0, number] = 0
    return levels.astype(np.uint8)


def fill(folder, kinds):
    for kind in kinds:
        (folder / f"class {kind}").mkdir(parents=True)
        for number in range(3):
            Image.fromarray(pixels(kind, number)).save(folder / f"class {kind}" / f"{number}.png")
    return folder


def features(images):
    return Treasures(images, split="train").reset(seed=0)[0]["cells"]


def test_a_fifth_of_the_classes_is_held_out_and_strays_are_ignored(tmp_path):
    fill(tmp_path, range(15))
    for stray in ("README.txt", "class 0/Thumbs.db", "class 0/._0.png", "__MACOSX/a/b.png"):
        (tmp_path / stray).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / stray).write_text("not a picture")
    images = Images.from_folder(tmp_path)
    train, test = images.classes.values()
    assert (len(train), len(test), len({*train, *test})) == (12, 3, 15)
    env = Treasures(images, render_mode="rgb_array")
    seen = env.reset(seed=0)[0]
    assert seen in env.observation_space
    assert seen["cells"].any(axis=2).sum() == 40
    assert env.render().shape == (320, 320, 3)


def test_a_given_split_is_kept_unless_its_classes_overlap(tmp_path):
    fill(tmp_path / "train", [0, 1, 2])
    fill(tmp_path / "val", [3])
    fill(tmp_path / "test", [4, 5])
    assert Images.from_folder(tmp_path).classes["test"] == ["class 4", "class 5"]
    fill(tmp_path / "test", [0])
    with pytest.warns(pata.PataWarning, match="split afresh"):
        train, test = Images.from_folder(tmp_path).classes.values()
    assert len({*train, *test}) == len(train) + len(test) == 6


@pytest.mark.parametrize("names", [("Training", "Testing"), ("train", "val")])
def test_a_split_under_other_names_is_kept(tmp_path, names):
    fill(tmp_path / names[0], [0, 1])
    fill(tmp_path / names[1], [2, 3, 4])
    assert Images.from_folder(tmp_path).classes["train"] == ["class 0", "class 1"]


def test_a_class_may_be_named_train_and_unreadable_images_are_refused(tmp_path):
    fill(fill(tmp_path, range(3)) / "train", [7, 8])
    (tmp_path / "class 0" / "album.png").mkdir()
    (tmp_path / "class 0" / "photo.HEIC").touch()
    with pytest.raises(pata.PataError, match=r"photo\.HEIC"):
        Images.from_folder(tmp_path)
    (tmp_path / "class 0" / "photo.HEIC").rename(tmp_path / "class 0" / "0.HEIC")  # beside 0.png
    train, test = Images.from_folder(tmp_path).classes.values()
    assert sorted(train + test) == ["class 0", "class 1", "class 2", "train"]


def sideways(levels, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(levels)).save(path.with_suffix(".png"), exif=exif)


@pytest.mark.parametrize(
    "save",
    [
        lambda levels, path: Image.fromarray(levels).convert("RGBA").save(path.with_suffix(".PNG")),
        lambda levels, path: Image.fromarray(levels).convert("P").save(path.with_suffix(".gif")),
        lambda levels, path: Image.fromarray(levels).convert("CMYK").save(path.with_suffix(".tif")),
        lambda levels, path: Image.fromarray(levels.astype(np.uint16) * 257).save(path),
        lambda levels, path: Image.fromarray(levels / np.float32(255)).save(
            path.with_suffix(".tif")
        ),
        sideways,
    ],
)
def test_the_same_pictures_in_another_form_give_the_same_features(tmp_path, save):
    expected = features(Images.from_folder(fill(tmp_path, range(4))))
    for file in list(tmp_path.glob("class [01]/*.png")):
        levels = np.asarray(Image.open(file))
        file.unlink()
        save(levels, file)
    np.testing.assert_allclose(features(Images.from_folder(tmp_path)), expected, atol=1e-5)


def test_errors_name_the_cause(tmp_path, monkeypatch):
    with pytest.raises(pata.PataError, match="cannot read the folder"):
        Images.from_folder(tmp_path / "missing")
    with pytest.raises(pata.PataError, match="has 3 sub-folders"):
        Images.from_folder(fill(tmp_path, range(3)))
    with pytest.raises(pata.PataError, match=r"must be \(3, F\)"):
        Images.from_folder(fill(tmp_path, [3]), encoder=lambda pictures: np.ones(5))
    with pytest.raises(pata.PataError, match="fails on a NumPy array"):
        Images.from_folder(tmp_path, encoder=lambda pictures: pictures.permute(0, 3, 1, 2))
    with pytest.raises(pata.PataError, match="from_folder"):
        Images(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(pata.PataError, match=r"pip install '\.\[encoder\]'"):
        Images.from_folder(tmp_path, encoder="some/model")
    (tmp_path / "class 1" / "0.png").write_bytes(b"\x89PNG broken")
    with pytest.raises(pata.PataError, match=r"0\.png cannot be read as an image"):
        Images.from_folder(tmp_path)


def test_a_stored_encoder_gives_the_features_and_a_pickle_is_refused(tmp_path):
    import torch
    from transformers import ResNetConfig, ResNetModel

    folder, home = fill(tmp_path / "images", range(4)), tmp_path / "encoder"
    torch.manual_seed(0)
    network = ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[5], depths=[1])).eval()
    network.save_pretrained(home)
    (home / "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')

    def by_hand(pictures):
        scaled = torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1
        return network(scaled).pooler_output.flatten(1)

    found = features(Images.from_folder(folder, encoder=home))
    assert found.shape == (8, 8, 5)
    expected = features(Images.from_folder(folder, encoder=by_hand))
    np.testing.assert_allclose(found, expected, atol=1e-3)

    (home / "model.safetensors").unlink()
    torch.save(network.state_dict(), home / "pytorch_model.bin")
    with pytest.raises(pata.PataError, match="cannot be loaded"):
        Images.from_folder(folder, encoder=str(home))
