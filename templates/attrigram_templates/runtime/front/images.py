"""From an image, as people have them, to grey levels and the level that parts objects from their ground."""

from __future__ import annotations

import importlib
import io
import os
from typing import Any, NamedTuple

from ..core.values import Array, Refusal
from ..numerics.arrays import np
from .levels import check_finite, read_numbers

_CHANNELS = {"grey": (0.299, 0.587, 0.114), "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")  # none of these runs another program
_HISTOGRAM_PIXELS = 1_000_000
# The gap between the two sides' means, in standard deviations. Noise alone gives 2.7, and a gradient 3.5.
_LEAST_CONTRAST = 3.7


class Picture(NamedTuple):
    grey: Array
    is_cutout: bool = False  # the ground is transparent, and `grey` is the opacity, from 0 to 1


def import_library(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"images need the package {package}: run `pip install {package}`", name=module) from error


def lacking_libraries() -> str:
    try:
        import_library("contourpy", "contourpy"), import_library("PIL.Image", "pillow")
    except ImportError as error:
        return str(error)
    return ""


def read_picture(given: Any, channel: str, max_pixels: int) -> Picture:
    """`given` is a path, a file's bytes, a Pillow image, or an array of rows."""
    if isinstance(given, str | bytes | os.PathLike) or hasattr(given, "getexif"):
        pixels = _decode(given, max_pixels)
    else:
        pixels = read_numbers(given, "`image`", "a path, or rows of pixels that are all of one length")
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and not 1 <= pixels.shape[2] <= 4):
        raise ValueError(f"`image` must be rows by columns, with up to 4 channels last, not of shape {pixels.shape}")
    if min(pixels.shape[:2]) < 2:
        raise ValueError(f"the image is too small: {pixels.shape[1]} by {pixels.shape[0]} pixels")
    _check_pixels(pixels.shape[1], pixels.shape[0], max_pixels)
    if pixels.dtype.kind == "f":
        check_finite(pixels.astype(float, copy=False), "`image`", "row")
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    if pixels.ndim == 2:
        return Picture(pixels)
    grey = pixels[..., 0]
    if pixels.shape[2] > 2:
        grey = sum(np.float32(weight) * pixels[..., i] for i, weight in enumerate(_CHANNELS[channel]))
    if pixels.shape[2] % 2 == 0 and (alpha := pixels[..., -1]).min() < alpha.max():
        opacity = alpha / np.float32(alpha.max())
        opaque = border_of(opacity) > 0.5
        if opaque.mean() < 0.5:
            return Picture(opacity, is_cutout=True)
        grey = opacity * grey + (1 - opacity) * np.median(border_of(grey)[opaque])
    return Picture(grey)


def _check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        message = f"the image has {width} by {height} pixels, more than the limit of {limit:,}"
        raise Refusal("too_large", f"{message}: reduce it, or raise `max_pixels`")


def _decode(given: Any, max_pixels: int) -> Array:
    pillow = import_library("PIL.Image", "pillow")
    name = repr(os.fspath(given)) if isinstance(given, str | os.PathLike) else "data"
    try:
        if hasattr(given, "getexif"):
            return _upright(given, max_pixels)
        if not isinstance(given, bytes) and not os.path.isfile(given):
            raise OSError("it is not a file" if os.path.exists(given) else "there is no such file")
        # Given a name, Pillow maps an uncompressed TIFF into memory, and then garbles one that is turned.
        with io.BytesIO(given) if isinstance(given, bytes) else open(given, "rb") as file:
            return _upright(pillow.open(file, formats=_IMAGE_FORMATS), max_pixels)
    except (pillow.DecompressionBombError, pillow.DecompressionBombWarning):
        raise Refusal("too_large", f"the image {name} is far past the limit of {max_pixels:,} pixels") from None
    except pillow.UnidentifiedImageError:
        raise ValueError(f"the image {name} is not a PNG, JPEG, TIFF, BMP, GIF, PNM or WebP picture") from None
    except (Refusal, ImportError):
        raise
    except Exception as error:  # decoders raise many kinds
        raise ValueError(f"the image {name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _upright(image: Any, max_pixels: int) -> Array:
    _check_pixels(image.width, image.height, max_pixels)
    image.load()
    if image.info and image.getexif().get(274, 1) != 1:  # the tag of orientation
        image = import_library("PIL.ImageOps", "pillow").exif_transpose(image)
    is_deep = image.mode.startswith(("I", "F"))
    if not is_deep and (image.mode not in ("1", "L", "LA", "RGB", "RGBA") or "transparency" in image.info):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image)


def border_of(grey: Array) -> Array:
    return np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])


def threshold_of(grey: Array, coarse: int = 0) -> float:
    """Otsu's split, placed midway between the means of its two sides, which is where a blurred edge lies."""
    stride = int((grey.size / _HISTOGRAM_PIXELS) ** 0.5) + 1
    if coarse:
        stride = max(stride, min(int(grey.size**0.5 / coarse) + 1, 3))
    sample, low, scale = grey[::stride, ::stride], 0.0, 1.0
    if grey.dtype != np.uint8:
        low = float(sample.min())
        scale = (float(sample.max()) - low) / 255 or 1.0
        sample = ((sample - low) / scale + 0.5).astype(np.uint8)
    counts = _histogram(sample.ravel())
    levels = counts.nonzero()[0]
    if len(levels) < 2:
        raise ValueError("the image is blank: it has one shade")
    return low + scale * _split(levels, counts[levels])


def _histogram(levels: Array) -> Array:
    """`bincount` widens each byte to eight, so it gets pieces that stay in the cache. Two shades need no counting."""
    low, high = int(levels.min()), int(levels.max())
    lows = np.count_nonzero(levels == low)
    if lows + np.count_nonzero(levels == high) >= len(levels):
        return np.bincount([low, high], [lows, len(levels) - lows]).astype(np.intp)
    return sum(np.bincount(levels[i : i + 16384], minlength=256) for i in range(0, len(levels), 16384))


def _split(levels: Array, counts: Array) -> float:
    contrast, level, middle = _otsu(levels, counts)
    if contrast >= _LEAST_CONTRAST:
        return level
    # The split has halved the ground's own noise. A small object may still stand out, far into one tail.
    found = []
    for is_upper in False, True:
        first, past = (middle, len(levels)) if is_upper else (0, middle)
        while past - first > 3:
            contrast, level, cut = _otsu(levels[first:past], counts[first:past])
            if contrast >= 2 * _LEAST_CONTRAST:
                found.append((counts[first + cut :].sum() if is_upper else counts[:cut].sum(), level))
                break
            first, past = (first + cut, past) if is_upper else (first, cut)
    if not found:
        raise ValueError("the image is blank: nothing stands out from its ground; if something does, set `threshold`")
    return max(found)[1]


def _otsu(levels: Array, counts: Array) -> tuple[float, float, int]:
    """The best split of a histogram: its contrast, its level, and the index of the first bin above it."""
    weighted = levels * counts
    below, sums = counts.cumsum(dtype=float), weighted.cumsum(dtype=float)
    size, total = float(below[-1]), float(sums[-1])
    below, sums = below[:-1], sums[:-1]
    between = (sums - below * (total / size)) ** 2 / (below * (size - below))
    cut = int(between.argmax())
    dark, light = float(sums[cut] / below[cut]), float((total - sums[cut]) / (size - below[cut]))
    within = float(weighted @ levels) / size - (total / size) ** 2 - float(between[cut])
    return (light - dark) / max(within, 1e-9) ** 0.5, (dark + light) / 2, cut + 1
