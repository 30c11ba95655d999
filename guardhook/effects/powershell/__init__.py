"""What a PowerShell command would do. Cmdlets and .NET calls are rows of scripts/apis/powershell.toml."""

from collections.abc import Callable

from guardhook.effects.model import Effects, Invoke, Surroundings
from guardhook.effects.powershell.reader import PowerShellReader
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.table import api_table
from guardhook.effects.scripts.trace import Trace


def powershell_effects(
    command: str, cwd: str, surroundings: Surroundings, run_shell: Callable[[str], Effects]
) -> Effects:
    trace = Trace(cwd, surroundings, run_shell)
    trace.backslashes = True
    trace.add(Invoke(("powershell",), known=False))  # the reading is too coarse to call a command fully understood
    flow = Flow(trace, api_table("powershell"))
    return flow.follow(command, PowerShellReader(flow).read)
