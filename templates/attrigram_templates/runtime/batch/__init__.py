"""Many patterns at once, as flat columns."""
