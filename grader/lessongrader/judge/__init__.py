"""Runs pytest checks over the evidence. No student code runs here."""
