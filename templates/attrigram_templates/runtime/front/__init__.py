"""Front ends: tokens from images, strokes and signals."""
