"""Where a command's input comes from and its output goes: files, heredocs, descriptors and `/dev/tcp`."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from guardhook.effects.model import NOTHING, Act, Contact, Data
from guardhook.effects.programs.addresses import is_loopback
from guardhook.effects.programs.values import COMPUTED, downloaded, joined, with_text
from guardhook.effects.shell.scope import Channel
from guardhook.effects.shell.syntax import REDIRECTS, text_of
from guardhook.effects.shell.words import expand_heredoc, expand_value, expand_words
from guardhook.patterns import lazy_pattern

if TYPE_CHECKING:
    from guardhook.effects.shell.interpreter import Shell

_SOCKET = lazy_pattern(r"/dev/(?:tcp|udp)/([^/]*)/?(.*)", re.S)
_TERMINAL = Channel(Data("/dev/stderr"))
_PIPE = Channel(Data("/dev/stdout"))
_LEADING_TABS = lazy_pattern(r"^\t+", re.M)


class Redirection:
    """The descriptors of one command."""

    def __init__(self, shell: "Shell", nodes: list[Node]) -> None:
        self._shell = shell
        self.channels: dict[str, Channel] = {}
        self.words: list[Node] = []  # arguments that stand after a redirect, which the grammar puts inside it
        self._opened: list[Channel] = []
        for node in nodes:
            self._open(node)

    def input(self, stdin: Data) -> Data:
        channel = self.channels.get("0")
        return stdin if channel is None else read_channel(self._shell, channel)

    def deliver(self, output: Data) -> Data:
        """Send the output on its way. Returns what is left for standard output."""
        target = self.channels.get("1", _PIPE)
        for channel in self._opened:
            if channel is not target:
                write_channel(self._shell, channel, NOTHING if channel.socket else COMPUTED)
        if target is _PIPE or target.name.text in ("/dev/stdout", "/dev/fd/1"):
            return output
        write_channel(self._shell, target, output)
        return NOTHING

    def _open(self, node: Node) -> None:
        shell = self._shell
        children = node.children
        descriptor = text_of(children.pop(0)) if children[0].type == "file_descriptor" else ""
        if node.type == "heredoc_redirect":
            self.channels[descriptor or "0"] = Channel(NOTHING, content=self._heredoc(children))
            self.words += node.children_by_field_name("argument")
            for child in children:
                if child.type in REDIRECTS:
                    self._open(child)
        elif node.type == "herestring_redirect":
            text = expand_value(shell, children[1:]) + Data("\n")
            self.channels[descriptor or "0"] = Channel(NOTHING, content=text)
        elif children:
            operator, words = text_of(children[0]), [child for child in children[1:] if child.type != "ERROR"]
            count = 0 if operator.endswith("-") else 1
            while 0 < count < len(words) and words[count].start_byte == words[count - 1].end_byte:
                count += 1
            self.words += words[count:]
            for name in expand_words(shell, words[:count]):
                self._connect(descriptor, operator, name)

    def _connect(self, descriptor: str, operator: str, name: Data) -> None:
        reads = operator[0] == "<"
        number = name.text.removeprefix("/dev/fd/") if name.text not in self._shell.trace.pipes else ""
        if number.isdigit() and (operator[-1] == "&" or number != name.text):
            channel = self.channels.get(number) or self._shell.scope.descriptors.get(number)
            if channel or not reads:
                self.channels[descriptor or "01"[not reads]] = channel or (_PIPE if number == "1" else _TERMINAL)
            return
        if socket := _SOCKET.match(name.text):
            channel = Channel(with_text(name, f"tcp://{socket[1]}:{socket[2]}"), socket=True)
            if not is_loopback(channel.name.text):
                self._shell.trace.sockets.append(channel.name.text)
        else:
            channel = Channel(name, self._shell.scope.cwd, append=">>" in operator)
        if channel.socket or not reads:
            self._opened.append(channel)
        for number in (descriptor,) if descriptor else ("0",) if reads else ("1", "2") if "&" in operator else ("1",):
            self.channels[number] = channel

    def _heredoc(self, children: list[Node]) -> Data:
        parts = {child.type: child for child in children}
        body = parts.get("heredoc_body")
        if body is None:
            return Data("")
        quoted = "heredoc_start" in parts and any(mark in text_of(parts["heredoc_start"]) for mark in "'\"\\")
        data = self._shell.literal(text_of(body)) if quoted else expand_heredoc(self._shell, body)
        # The grammar leaves out the blanks that start the first line, which matter to Python and to make.
        indent = "" if "<<-" in parts else _indent_of(body)
        return joined([Data(indent), with_text(data, _LEADING_TABS.sub("", data.text)) if "<<-" in parts else data])


def _indent_of(body: Node) -> str:
    column, parent = body.start_point[1], body.parent
    if not column or parent is None:
        return ""
    at = body.start_byte - parent.start_byte
    return (parent.text or b"")[max(at - column, 0) : at].decode("utf-8", "replace")


def read_channel(shell: "Shell", channel: Channel) -> Data:
    if channel.content is not None:
        return channel.content
    return downloaded(channel.name.text) if channel.socket else shell.trace.content(channel.name.text, channel.cwd)


def write_channel(shell: "Shell", channel: Channel, data: Data) -> None:
    if channel.socket:
        shell.trace.add(Contact(Act.READ if data is NOTHING else Act.SEND, channel.name, body=data))
    else:
        shell.trace.write(channel.name.text, channel.cwd, data, channel.append)
