"""Grades deep-learning coursework by what the code really did."""
