"""Tries each protection on this host, against targets that it sets up itself."""
