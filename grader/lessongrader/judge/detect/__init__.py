"""Finds mistakes in the evidence, never in the text of the source."""
