"""What programs do with their arguments: rows in `tables/`, and the code that applies them."""

from guardhook.effects.programs.catalog import Programs
from guardhook.effects.programs.rows import Program

__all__ = ["Program", "Programs"]
