import numpy as np
import pytest
from PIL import ExifTags, Image

from mmsid.errors import ImageError


def test_it_gives_the_stored_rgb_where_the_stock_loader_gives_turned_bgr(build, photo, tmp_path):
    exif, path = Image.Exif(), tmp_path / "portrait.png"
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(photo(64, 80)).save(path, exif=exif)
    results = build("LoadImage")({"img_path": str(path)})
    np.testing.assert_array_equal(results["img"], photo(64, 80), strict=True)
    assert results["img_shape"] == results["ori_shape"] == (64, 80)


def test_a_broken_file_raises(build, tmp_path):
    (tmp_path / "empty.png").touch()
    with pytest.raises(ImageError, match=r"empty\.png"):
        build("LoadImage")({"img_path": tmp_path / "empty.png"})
