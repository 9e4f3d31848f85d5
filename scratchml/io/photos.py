"""A user's photo, in the form of the course's."""

import numpy as np

from ..arrays import Array
from ..files import PathLike


def read_photo(path: PathLike, size: int = 64) -> Array:
    """Return (size, size, 3) uint8: turned upright, laid on white, and squeezed into a square."""
    from PIL import Image, ImageOps

    with open(path, "rb") as file:
        try:
            original = Image.open(file)
            original.draft(None, (4 * size, 4 * size))  # a large JPEG need not be decoded in full
            photo = ImageOps.exif_transpose(original)
        except Image.DecompressionBombError as error:
            raise ValueError(f"{path} is too large: {error}") from None
        except (OSError, SyntaxError, ValueError):
            raise ValueError(f"{path} is damaged, or is not a photo such as JPEG or PNG.") from None

    if photo.mode == "F" or photo.mode.startswith("I"):  # Pillow would clip these at 255
        grey = np.nan_to_num(np.asarray(photo, dtype=np.float32))
        white = 65535 if photo.mode != "F" else 1 if grey.max() <= 1 else 255
        photo = Image.fromarray(np.rint(np.clip(grey / white, 0, 1) * 255).astype(np.uint8))
    photo = photo.convert("RGBA").resize((size, size), Image.Resampling.LANCZOS)
    paper = Image.new("RGBA", photo.size, "white")
    return np.array(Image.alpha_composite(paper, photo).convert("RGB"))
