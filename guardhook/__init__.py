"""Stops a coding agent from leaking secrets or doing irreversible harm after it reads hostile content."""
