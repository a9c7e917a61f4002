"""Pages and CI output, built from records."""
