"""A few shapes, written as SVG or painted as PNG."""

import base64
import html
import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from attrigram.data.results import shown
from attrigram_templates.runtime.front.images import import_library

if TYPE_CHECKING:
    from PIL.Image import Image

Point = tuple[float, float]
INK, FAINT = "#222222", "#c4c4c4"
_COLOURS = ("#0072b2", "#009e73", "#e69f00", "#cc3311", "#aa4499", "#56b4e9", "#999933", "#332288")
_OVERSAMPLING = 2  # Pillow's lines have no smooth edges of their own
_MOST_OVERSAMPLED_PIXELS = 30_000_000


def colour_of(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def tint(colour: str, strength: float) -> str:
    """From white at 0 to the colour itself at 1."""
    return "#" + "".join(f"{round(255 - strength * (255 - part)):02x}" for part in bytes.fromhex(colour[1:]))


@dataclass
class Box:
    corner: Point
    size: Point
    colour: str
    tip: str = ""
    """What a browser shows under the pointer."""


@dataclass
class Line:
    points: list[Point]
    colour: str
    width: float = 1
    tip: str = ""


@dataclass
class Dot:
    centre: Point
    colour: str
    radius: float = 2


@dataclass
class Text:
    place: Point
    """Its left end or its middle, at half its height."""
    text: str
    colour: str = INK
    size: int = 12
    is_centred: bool = False
    has_halo: bool = False
    """In SVG, a white edge that sets it off from the lines below."""
    is_monospaced: bool = False


@dataclass
class Raster:
    corner: Point
    size: Point
    pixels: Any
    """Grey levels from 0 to 255."""


Shape = Box | Line | Dot | Text | Raster


@dataclass
class Canvas:
    width: int
    height: int
    shapes: list[Shape] = field(default_factory=list)

    def svg(self) -> bytes:
        size = f'width="{self.width}" height="{self.height}"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}"'
        lines = [f'{head} font-family="sans-serif" stroke-linejoin="round">', f'<rect {size} fill="white"/>']
        return "\n".join([*lines, *map(_element, self.shapes), "</svg>\n"]).encode()

    def png(self, scale: float = 1) -> bytes:
        """With so many pixels for each one of the SVG."""
        pillow = import_library("PIL.Image", "pillow")
        oversampling = _OVERSAMPLING if self.width * self.height <= _MOST_OVERSAMPLED_PIXELS else 1
        zoom = scale * oversampling
        image = pillow.new("RGB", (round(self.width * zoom), round(self.height * zoom)), "white")
        pen = import_library("PIL.ImageDraw", "pillow").Draw(image)
        sizes = {shape.size for shape in self.shapes if isinstance(shape, Text)}
        fonts = {size: import_library("PIL.ImageFont", "pillow").load_default(size * zoom) for size in sizes}
        for shape in self.shapes:
            match shape:
                case Box((x, y), (width, height), colour):
                    pen.rectangle([zoom * edge for edge in (x, y, x + width, y + height)], colour)
                case Line(points, colour, width):
                    pen.line([(x * zoom, y * zoom) for x, y in points], colour, round(width * zoom), "curve")
                case Dot((x, y), colour, radius):
                    pen.ellipse([zoom * edge for edge in (x - radius, y - radius, x + radius, y + radius)], colour)
                case Text((x, y), text, colour, size, is_centred):
                    anchor = "mm" if is_centred else "lm"
                    pen.text((x * zoom, y * zoom), shown(text), colour, fonts[size], anchor)
                case Raster((x, y), (width, height), pixels):
                    part = pillow.fromarray(pixels).resize((max(round(width * zoom), 1), max(round(height * zoom), 1)))
                    image.paste(part, (round(x * zoom), round(y * zoom)))
        return png_of(image.reduce(oversampling))


def png_of(image: "Image") -> bytes:
    """It is signed, so that a later run can tell it from a photograph, and replace it."""
    signature = import_library("PIL.PngImagePlugin", "pillow").PngInfo()
    signature.add_text("Software", "attrigram")
    file = io.BytesIO()
    image.save(file, "PNG", pnginfo=signature)
    return file.getvalue()


def _element(shape: Shape) -> str:
    match shape:
        case Box((x, y), (width, height), colour, tip):
            place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.2f}" height="{height:.2f}" fill="{colour}"'
            return f"<rect {place}><title>{html.escape(shown(tip))}</title></rect>" if tip else f"<rect {place}/>"
        case Line(points, colour, width, tip):
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            head = f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width:g}"'
            return f"{head}><title>{html.escape(shown(tip))}</title></polyline>" if tip else f"{head}/>"
        case Dot((x, y), colour, radius):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" fill="{colour}"/>'
        case Text((x, y), text, colour, size, is_centred):
            style = f'fill="{colour}" font-size="{size}"' + ' text-anchor="middle"' * is_centred
            style += ' stroke="white" stroke-width="3" paint-order="stroke"' * shape.has_halo
            style += ' font-family="monospace"' * shape.is_monospaced
            return f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" {style}>{html.escape(shown(text))}</text>'
        case Raster((x, y), (width, height), pixels):
            data = base64.b64encode(
                png_of(import_library("PIL.Image", "pillow").fromarray(np.asarray(pixels)))
            ).decode()
            place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
            return f'<image {place} preserveAspectRatio="none" href="data:image/png;base64,{data}"/>'
