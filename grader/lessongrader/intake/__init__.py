"""Turns what a student handed in into cells, steps to run, prose and side files."""
