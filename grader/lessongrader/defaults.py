"""Defaults that the command line shows before anything heavy is imported."""

from pathlib import Path
from typing import Literal

Device = Literal["cpu", "gpu"]
DeviceChoice = Literal["auto", "cpu", "gpu"]
Reveal = Literal["after_published", "after_due_date"]  # when Gradescope shows hidden points

CELL_SECONDS = 600.0
MEMORY_MB = 4096
FEEDBACK = Path("feedback")  # where the results of one hand-in go
