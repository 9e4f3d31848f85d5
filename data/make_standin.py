"""Cut the stand-in for the course's cat photos from scikit-image's free photos.

    pip install scikit-image && python data/make_standin.py

Training and test crops come from different sides of each photo, so no pixel is in both sets.
The counts of cats and non-cats are the course's.
"""

from pathlib import Path

import h5py
import numpy as np
from PIL import Image
from skimage import data

OTHERS = ["astronaut", "coffee", "rocket", "hubble_deep_field", "retina", "brick", "grass"]
COUNTS = {"train": (72, 137), "test": (33, 17)}  # cats, others

# Left, top, right, bottom. The cat's boxes are so tight that every crop has an eye or the nose.
CAT_BOXES = {"train": (222, 70, 362, 275), "test": (80, 40, 222, 190)}


def crop(photo, box, rng):
    left, top, right, bottom = box
    side = int(rng.uniform(0.7, 1.0) * min(right - left, bottom - top))
    x, y = rng.integers([left, top], [right - side + 1, bottom - side + 1]).tolist()
    square = photo.crop((x, y, x + side, y + side))
    small = np.asarray(square.resize((64, 64), Image.Resampling.LANCZOS))
    return small[:, :: rng.choice([1, -1])]  # half of them mirrored


def cut(name, part, rng):
    photo = Image.fromarray(getattr(data, name)()).convert("RGB")
    third = photo.width // 3
    left = third * (rng.integers(2) if part == "train" else 2)
    box = CAT_BOXES[part] if name == "cat" else (left, 0, left + third, photo.height)
    return crop(photo, box, rng)


def main():
    rng = np.random.default_rng(0)
    for part, (n_cats, n_others) in COUNTS.items():
        labels = rng.permutation([1] * n_cats + [0] * n_others)
        names = ["cat" if label else OTHERS[i % len(OTHERS)] for i, label in enumerate(labels)]
        images = np.array([cut(name, part, rng) for name in names])
        with h5py.File(Path(__file__).with_name(f"standin_{part}.h5"), "w") as file:
            file.create_dataset(f"{part}_set_x", data=images, compression="gzip")
            file[f"{part}_set_y"] = labels
            file["list_classes"] = np.array([b"non-cat", b"cat"])


if __name__ == "__main__":
    main()
