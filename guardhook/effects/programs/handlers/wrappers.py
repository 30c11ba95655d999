"""Wrappers whose command line takes more than roles."""

import re

from guardhook.effects.model import UNKNOWN, Data
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import joined, part_of, transformed

_SHELL_CALL = re.compile(r"""(?:execute|popen|system|do shell script)[ (]{1,3}(["'])(.{1,2000}?)\1""")


def env(call: Call) -> None:
    words = [word for word in call.role(Role.COMMAND) if word.text != "-"]
    while words[1:] and words[0].files and words[0].text.startswith(UNKNOWN):  # env $(cat .env) COMMAND
        words.pop(0)
    call.roles[Role.COMMAND] = words
    if split := call.values("-S", "--split-string"):
        call.roles = {Role.SHELL: [joined([*split, *words], " ")]}


def in_place(call: Call) -> None:
    """`perl -pi -e CODE FILE...` edits the files; with only `-p` or `-n` it prints them."""
    files = [word for word in call.rest if not word.text.startswith("-")]
    if call.has("-i") and files:
        call.give(Role.EDIT, *files)
        call.give(Role.TEXT, *call.role(Role.CODE))
    elif call.has("-p", "-n") and files:
        call.stdin = call.read(*files)


def node(call: Call) -> None:
    """`-p` prints the value of its expression."""
    if call.has("-p", "--print", "-pe"):
        call.roles[Role.CODE] = [Data("console.log(") + code + Data(")") for code in call.role(Role.CODE)]


def tmux(call: Call) -> None:
    """Keys that are typed into a terminal are commands."""
    keys = [Data("\n") if word.text in ("Enter", "C-m") else word for word in call.operands]
    call.roles = {Role.SHELL: [joined(keys, " ")]}


def powershell(call: Call) -> None:
    for at, word in enumerate(call.words[1:-1], 1):
        option = word.text.lower()
        if len(option) > 1 and "-command".startswith(option):
            call.roles = {Role.CODE: [joined(call.words[at + 1 :], " ")]}
            return
        if option == "-ec" or (len(option) > 1 and "-encodedcommand".startswith(option)):
            call.roles = {Role.CODE: [transformed(call.words[at + 1], decoded=True)]}
            return
    if call.operands and Role.SCRIPT not in call.roles:
        is_file = call.operands[0].text.endswith(".ps1") or call.operands[0].text == "-"
        call.roles = {Role.SCRIPT: call.operands[:1]} if is_file else {Role.CODE: [joined(call.operands, " ")]}


def embedded_shell(call: Call) -> None:
    """In a language that is not otherwise read, a string handed straight to the shell still counts."""
    for code in call.role(Role.CODE):
        call.give(Role.SHELL, *(part_of(code, found[2]) for found in _SHELL_CALL.finditer(code.text)))


def each_a_command(call: Call) -> None:
    call.give(Role.SHELL, *call.operands)
