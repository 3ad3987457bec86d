"""What goes back to the course site: the filled gradebook and the feedback archive."""
