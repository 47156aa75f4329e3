import numpy as np
import pytest
from tifffile import imwrite

MARKERS = ("DNA", "CD3", "CD20", "PanCK", "SMA")


@pytest.fixture
def tissue():
    """Makes five 16-bit channels and a mask of 30 ellipses. Odd cells are high in CD3, and even ones in CD20."""

    def make(seed=0):
        rng = np.random.default_rng(seed)
        y, x = np.mgrid[:70, :90]
        mask = np.zeros(y.shape, np.uint16)
        for cell in range(30):
            dx, dy = x - 5 - 16 * (cell % 6), y - 5 - 15 * (cell // 6)
            a, b, lean = rng.uniform((3, 3, -0.5), (6, 6, 0.5))
            mask[((dx + lean * dy) / a) ** 2 + (dy / b) ** 2 < 1] = cell + 1
        image = rng.integers(300, 600, (5, *mask.shape)).astype(np.uint16)
        for channel, where in enumerate((mask > 0, mask % 2 == 1, (mask > 0) & (mask % 2 == 0))):
            image[channel][where] += 3400
        return image, mask

    return make


@pytest.fixture
def save():
    """Writes an OME-TIFF with named channels."""

    def write(path, image, names=MARKERS, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        metadata = {"axes": "CYX", "Channel": {"Name": list(names)}}
        imwrite(path, image, ome=True, photometric="minisblack", metadata=metadata, **options)
        return path

    return write


@pytest.fixture
def study(tmp_path, tissue, save):
    """A folder with the images a, b and c beside their masks."""
    for seed, name in enumerate("abc"):
        image, mask = tissue(seed)
        save(tmp_path / "study" / f"{name}.tif", image, compression="zlib")
        imwrite(tmp_path / "study" / f"{name}_mask.tif", mask)
    return tmp_path / "study"
