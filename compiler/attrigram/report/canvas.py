"""A few shapes, written as SVG or painted as PNG."""

import base64
import html
import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attrigram_templates.runtime.images import _library

Point = tuple[float, float]
_OVERSAMPLING = 2  # Pillow's lines have no smooth edges of their own


@dataclass
class Line:
    points: list[Point]
    colour: str
    width: float = 1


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
    colour: str = "#222222"
    size: int = 12
    is_centred: bool = False


@dataclass
class Raster:
    corner: Point
    size: Point
    pixels: Any
    """Grey levels from 0 to 255."""


@dataclass
class Canvas:
    width: int
    height: int
    shapes: list[Line | Dot | Text | Raster] = field(default_factory=list)

    def svg(self) -> bytes:
        size = f'width="{self.width}" height="{self.height}"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}"'
        lines = [f'{head} font-family="sans-serif" stroke-linejoin="round">', f'<rect {size} fill="white"/>']
        return "\n".join([*lines, *map(_element, self.shapes), "</svg>\n"]).encode()

    def png(self) -> bytes:
        pillow, zoom = _library("PIL.Image", "pillow"), _OVERSAMPLING
        image = pillow.new("RGB", (self.width * zoom, self.height * zoom), "white")
        pen = _library("PIL.ImageDraw", "pillow").Draw(image)
        sizes = {shape.size for shape in self.shapes if isinstance(shape, Text)}
        fonts = {size: _library("PIL.ImageFont", "pillow").load_default(size * zoom) for size in sizes}
        for shape in self.shapes:
            match shape:
                case Line(points, colour, width):
                    pen.line([(x * zoom, y * zoom) for x, y in points], colour, round(width * zoom), "curve")
                case Dot((x, y), colour, radius):
                    pen.ellipse([zoom * edge for edge in (x - radius, y - radius, x + radius, y + radius)], colour)
                case Text((x, y), text, colour, size, is_centred):
                    anchor = "mm" if is_centred else "lm"
                    pen.text((x * zoom, y * zoom), _printable(text), colour, fonts[size], anchor)
                case Raster((x, y), (width, height), pixels):
                    part = pillow.fromarray(pixels).resize((max(round(width * zoom), 1), max(round(height * zoom), 1)))
                    image.paste(part, (round(x * zoom), round(y * zoom)))
        return _encoded(image.reduce(zoom))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _encoded(image: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", optimize=True)
    return file.getvalue()


def _element(shape: Line | Dot | Text | Raster) -> str:
    match shape:
        case Line(points, colour, width):
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width:g}"/>'
        case Dot((x, y), colour, radius):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" fill="{colour}"/>'
        case Text((x, y), text, colour, size, is_centred):
            style = f'fill="{colour}" font-size="{size}"' + ' text-anchor="middle"' * is_centred
            return f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" {style}>{html.escape(_printable(text))}</text>'
        case Raster((x, y), (width, height), pixels):
            data = base64.b64encode(_encoded(_library("PIL.Image", "pillow").fromarray(np.asarray(pixels)))).decode()
            place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
            return f'<image {place} preserveAspectRatio="none" href="data:image/png;base64,{data}"/>'
