"""Finds the objects in a picture, despite a frame, uneven light or a tight crop."""
