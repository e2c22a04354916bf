"""The conditional objective on annotated examples, which makes a grammar a conditional random field."""
