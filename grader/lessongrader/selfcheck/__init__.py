"""Feedback for students on their own work: at the terminal, and inside a notebook."""
