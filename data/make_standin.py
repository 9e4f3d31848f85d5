"""Cut the stand-in for the course's cat photos from scikit-image's free photos.

    pip install scikit-image && python data/make_standin.py

Each photo is divided into 4 x 3 tiles. Every third tile is for testing and the rest are for
training, and a crop lies within one tile, so no pixel is in both sets. The counts of cats and
non-cats are the course's.
"""

from pathlib import Path

import h5py
import numpy as np
from PIL import Image
from skimage import data

OTHERS = ["astronaut", "coffee", "rocket", "hubble_deep_field", "retina", "brick", "grass"]
PARTS = {  # tiles, cats, others
    "train": ([0, 1, 3, 4, 6, 7, 9, 10], 72, 137),
    "test": ([2, 5, 8, 11], 33, 17),
}


def crop(pixels, tiles, rng):
    photo = Image.fromarray(pixels).convert("RGB")
    width, height = photo.width // 4, photo.height // 3
    row, column = divmod(rng.choice(tiles), 4)
    side = int(rng.uniform(0.6, 1.0) * min(width, height))
    x = column * width + rng.integers(width - side + 1)
    y = row * height + rng.integers(height - side + 1)
    square = photo.crop((x, y, x + side, y + side))
    small = np.asarray(square.resize((64, 64), Image.Resampling.LANCZOS))
    return np.rot90(small, rng.integers(4))


def main():
    rng = np.random.default_rng(0)
    cat, others = data.cat(), [getattr(data, name)() for name in OTHERS]
    for part, (tiles, n_cats, n_others) in PARTS.items():
        labels = rng.permutation([1] * n_cats + [0] * n_others)
        sources = [cat if label else others[i % len(others)] for i, label in enumerate(labels)]
        images = np.array([crop(source, tiles, rng) for source in sources])
        with h5py.File(Path(__file__).with_name(f"standin_{part}.h5"), "w") as file:
            file.create_dataset(f"{part}_set_x", data=images, compression="gzip")
            file[f"{part}_set_y"] = labels
            file["list_classes"] = np.array([b"non-cat", b"cat"])


if __name__ == "__main__":
    main()
