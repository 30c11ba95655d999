"""One adapter per agent: events, replies, settings file, transcripts."""
