"""Turns verdicts into what a student is told: causes, hints, the first fix, written answers."""
