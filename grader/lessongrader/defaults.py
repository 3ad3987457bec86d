"""Defaults that the command line shows before anything heavy is imported."""

CELL_SECONDS = 600.0
MEMORY_MB = 4096
