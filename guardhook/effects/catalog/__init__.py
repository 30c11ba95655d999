"""The parts of the single-call catalog. effects/hazards.py is the way in."""
