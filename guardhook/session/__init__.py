"""What a session knows, and where that is kept."""
