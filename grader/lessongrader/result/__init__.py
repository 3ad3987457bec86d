"""The versioned result. Every report and export is rendered from it alone."""
