"""What a shell command would do. tree-sitter parses it, and its data is followed without running anything."""

from guardhook import limits
from guardhook.effects.memory import LONGEST, Memory, Witness
from guardhook.effects.model import NOTHING, Act, Data, Effects, Hazard, Surroundings
from guardhook.effects.programs import Programs
from guardhook.effects.programs.trace import Trace
from guardhook.effects.programs.values import joined
from guardhook.effects.shell.interpreter import Shell, run_child_shell
from guardhook.effects.shell.scope import Scope
from guardhook.errors import OverLimit

__all__ = ["shell_effects"]

_MEMORY = Memory()  # of commands that run a script; any other is as quick to read again


def shell_effects(command: str, cwd: str, surroundings: Surroundings, programs: Programs) -> Effects:
    if len(command) > limits.COMMAND_CHARACTERS:
        raise OverLimit(f"The command is over {limits.COMMAND_CHARACTERS:,} characters. Put long text in a file.")
    witness = Witness(surroundings, lambda _: Effects())
    key = command, cwd, programs.identity
    if known := _MEMORY.recall(key, witness):
        return known
    effects = _read(command, cwd, witness, programs)
    if witness.gave_code and len(command) < LONGEST:
        _MEMORY.keep(key, witness, effects)
    return effects


def _read(command: str, cwd: str, surroundings: Surroundings, programs: Programs) -> Effects:
    trace = Trace(cwd, surroundings, programs, run_child_shell)
    try:
        output = Shell(trace, Scope(trace.start), lasting=True).run_text(Data(command), NOTHING)
    except RecursionError:
        raise OverLimit("The command nests too deeply to follow. Write it more simply.") from None
    if trace.open_shell and trace.sockets:
        trace.add(Hazard("exec.reverse_shell", trace.sockets[0], Act.ACCESS, ("reverse", "shell")))
    return Effects(tuple(dict.fromkeys(trace.effects)), joined([output, *trace.shown]))
