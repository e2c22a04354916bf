"""Alder's UpWrite, on unordered points."""
