"""What a text holds."""
