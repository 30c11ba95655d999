"""The entry point. `guardhook hook` is answered here, before click loads."""

import sys

from guardhook import client


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and client.options_in(arguments[1:]) is not None:
        client.run(arguments[1:], _alone)
    from guardhook.cli.main import main as commands

    commands(prog_name="guardhook")


def _alone(request: "client.Request", late: bool) -> "client.Answer":
    from guardhook.standalone import decide

    return decide(request, late)


if __name__ == "__main__":
    main()
