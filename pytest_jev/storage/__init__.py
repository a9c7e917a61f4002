"""What is kept on disk between runs, as versioned records."""
