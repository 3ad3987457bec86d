"""Runs a submission in a confined kernel, from the outside, and collects its evidence."""
