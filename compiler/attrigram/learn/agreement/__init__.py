"""The derivations whose parts agree with an annotation: on the forest, and faster on the trellis and the chart."""
