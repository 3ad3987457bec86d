"""Takes hand-ins through every stage, many at a time."""
