"""Walks the statements of a command. Every branch counts as taken, and each node yields its standard output."""

import re
import shlex
from collections.abc import Callable, Sequence

from tree_sitter import Node

from guardhook.effects.model import NOTHING, UNKNOWN, Assign, Data, Invoke
from guardhook.effects.programs import forks
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.trace import Trace
from guardhook.effects.programs.values import COMPUTED, has_origin, joined, part_of, texts, with_text
from guardhook.effects.shell.builtins import ASSIGNMENT, BUILTINS
from guardhook.effects.shell.parameters import lookup
from guardhook.effects.shell.redirects import Redirection, read_channel, write_channel
from guardhook.effects.shell.scope import Scope
from guardhook.effects.shell.syntax import REDIRECTS, Step, parse, steps_of, text_of
from guardhook.effects.shell.words import expand_value, expand_words
from guardhook.patterns import lazy_pattern

_PLAIN_COMMAND = re.compile(rb"[\w./-]+(?: [\w./=:@%+,* -]*)?")
_CHAINS = frozenset({"list", "pipeline", "negated_command", "redirected_statement"})
_SIMPLE = frozenset({"command", "declaration_command", "unset_command"})
_SEQUENCES = frozenset({"program", "compound_statement", "do_group", "variable_assignments", "ERROR"})
_CLAUSES = frozenset({"elif_clause", "else_clause", "case_item"})
_BRANCHES = frozenset({"if_statement", "case_statement", "while_statement", "c_style_for_statement"}) | _CLAUSES
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_NOT_WORDS = REDIRECTS | {"subshell", "variable_assignment"}
_KEYED = lazy_pattern(r"\[[^\]]*\]=")


def run_child_shell(call: Call, code: Data, arguments: Sequence[Data]) -> Data:
    shell = Shell(call.trace, Scope(call.cwd, call.variables, arguments))
    return shell.run_text(code, call.stdin)


class Shell:
    def __init__(self, trace: Trace, scope: Scope, lasting: bool = False) -> None:
        self.trace = trace
        self.scope = scope
        self.traps: list[Data] = []
        self.branching: set[str] = set()  # the variables with several values that the current command has used
        self._lasting = lasting  # its variables may outlive the call
        self._code = NOTHING  # the text being run, with the origins of its unresolved parts
        self._stdin = NOTHING  # of the current command, which its substitutions share
        self._active: list[str] = []  # the functions and aliases being run

    def run_text(self, code: Data, stdin: Data) -> Data:
        outer, self._code = self._code, code
        root = parse(code.text)
        outputs = [self.run(root, stdin)]
        if root.has_error:
            from guardhook.effects.shell.leftovers import report_unparsed

            report_unparsed(self.trace, root, self.scope.cwd)
        self._code = outer
        while self.traps and outer is NOTHING:
            self._code = code
            self.trace.spend()
            outputs.append(self.run_text(self.traps.pop(), NOTHING))
            self._code = outer
        return joined(outputs)

    def run(self, node: Node, stdin: Data) -> Data:
        kind = node.type
        if kind in _SIMPLE:
            return self._step(Step("", node), stdin)
        self.trace.descend()
        output = NOTHING
        if kind in _CHAINS:
            output = self._chain(steps_of(node), stdin)
        elif kind in _SEQUENCES:
            output = self._sequence(node, stdin)
        elif kind in _BRANCHES:
            if kind in ("while_statement", "c_style_for_statement"):
                forks.note_loop(self.trace, text_of(node))
            earlier = self._snapshot()
            output = self._sequence(node, stdin)
            self.scope.may_still_hold(earlier)
        elif kind == "subshell":
            output = self._apart(lambda: self._sequence(node, stdin))
        elif kind == "for_statement":
            output = self._loop(node, stdin)
        elif kind == "variable_assignment":
            self._stdin = stdin
            self._assignment(node)
        elif kind == "function_definition":
            if name := node.child_by_field_name("name"):
                self.scope.functions[text_of(name)] = node
        else:
            self.scan(node)
        self.trace.depth -= 1
        return output

    def scan(self, node: Node) -> None:
        """Run the substitutions in something whose own value does not matter, such as a test."""
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                self.substitute(node)
            elif b"(" in (text := node.text or b"") or b"`" in text:
                self.trace.spend(len(text) >> 10)
                pending += reversed(node.named_children)

    def literal(self, text: str) -> Data:
        return with_text(self._code, text) if UNKNOWN in text else Data(text)

    def substitute(self, code: Node | str) -> Data:
        stdin = self._stdin
        if isinstance(code, Node) and (source := text_of(code).lstrip())[:1] == "`" and "\\" in source:
            code = re.sub(r"\\([`$\\])", r"\1", source[1:-1])
        if isinstance(code, str):
            output = self._apart(lambda: self.run_text(self.literal(code), stdin))
        elif redirect := code.child_by_field_name("redirect"):  # $(<file)
            output = Redirection(self, [redirect]).input(NOTHING)
        else:
            output = self._apart(lambda: self._sequence(code, stdin))
        self._stdin = stdin
        return COMPUTED if output is NOTHING else with_text(output, output.text.rstrip("\n"))

    def open_pipe(self, node: Node) -> Data:
        """`<(...)` or `>(...)`, as the name of a file."""
        name = f"/dev/fd/{63 + len(self.trace.pipes)}"
        self.trace.pipes[name] = NOTHING
        if node.children[0].type == "<(":
            self.trace.pipes[name] = self.substitute(node)
        else:

            def feed(data: Data) -> Data:
                return self._apart(lambda: self._sequence(node, data))

            self.trace.pipes[name] = feed
            feed(NOTHING)  # it starts whether or not anything is written to it
        return Data(name)

    def assign(self, name: str, value: Data, append: bool = False) -> None:
        if append:
            value = joined([lookup(self, name)[0], value])
        self.trace.spend(1 + (len(value.text) >> 12))
        self.scope.set(name, value)
        if self._lasting and has_origin(value):
            self.trace.add(Assign(name, value))

    def dispatch(self, call: Call, functions: bool = True) -> Data:
        name, outputs = call.words[0].text, []
        if functions and name in self.scope.aliases and name not in self._active:
            code = with_text(joined(call.words), f"{self.scope.aliases[name]} {shlex.join(texts(call.words[1:]))}")
            self._active.append(name)
            outputs.append(self.run_text(code, call.stdin))
            self._active.pop()
        if functions and name in self.scope.functions:
            outputs.append(self._call_function(name, call))
        if name in BUILTINS:
            self.trace.spend()
            if name != "printf":  # which is a program too, and is recorded as one
                self.trace.add(Invoke(texts(call.words)))
            outputs.append(BUILTINS[name](self, call))
        elif not outputs or self.trace.programs.find(name):  # the definition may be in a branch that was not taken
            outputs.append(run_program(call))
        return joined(outputs)

    def _snapshot(self) -> dict[str, Data]:
        self.trace.spend(len(self.scope.variables) >> 6)
        return self.scope.variables.copy()

    def _apart(self, run: Callable[[], Data]) -> Data:
        """In a subshell."""
        scope, lasting = self.scope, self._lasting
        self.trace.spend(len(scope.variables) >> 8)
        self.trace.descend()
        self.scope, self._lasting = scope.copy(), False
        output = run()
        self.scope, self._lasting = scope, lasting
        self.trace.depth -= 1
        return output

    def _sequence(self, node: Node, stdin: Data) -> Data:
        outputs = []
        for child in node.named_children:
            # After `exec < file` or `exec > file`, that is where every later command reads or writes.
            source, target = self.scope.descriptors.get("0"), self.scope.descriptors.get("1")
            output = self.run(child, read_channel(self, source) if source and stdin is NOTHING else stdin)
            if target and output is not NOTHING:
                write_channel(self, target, output)
            outputs.append(output)
        return joined(outputs)

    def _chain(self, steps: list[Step], stdin: Data) -> Data:
        outputs, stream, earlier = [], stdin, None
        for at, step in enumerate(steps):
            if earlier is None and step.operator in ("&&", "||"):
                earlier = self._snapshot()
            piped = step.operator in ("|", "|&")
            feeds = at + 1 < len(steps) and steps[at + 1].operator in ("|", "|&")
            cwd = self.scope.cwd
            # Variables set in a pipeline are kept, as zsh keeps those of its last command.
            stream = self._step(step, (COMPUTED if stream is NOTHING else stream) if piped else stdin)
            if piped or feeds:
                self.scope.cwd = cwd
            if not feeds:
                outputs.append(stream)
        if earlier:
            self.scope.may_still_hold(earlier)
        return joined(outputs)

    def _step(self, step: Step, stdin: Data) -> Data:
        """Once, and again for each other value that a variable in it may have."""
        if not self.scope.alternatives or step.node is None or step.node.type not in _SIMPLE:
            return self._redirected(step, stdin)
        outer, self.branching = self.branching, set()
        outputs = [self._redirected(step, stdin)]
        for name in sorted(self.branching):
            current = self.scope.variables[name]
            for value in self.scope.alternatives.get(name, ()):
                self.scope.variables[name] = value
                outputs.append(self._redirected(step, stdin))
            self.scope.variables[name] = current
        self.branching = outer
        return joined(outputs)

    def _redirected(self, step: Step, stdin: Data) -> Data:
        node, redirects = step.node, step.redirects
        self._stdin = stdin
        if node is not None and node.type in _SIMPLE:
            return self._command(node, redirects, stdin)
        if not redirects:
            return self.run(node, stdin) if node else NOTHING
        redirection = Redirection(self, redirects)
        stdin = redirection.input(stdin)
        kept = self.scope.descriptors
        self.scope.descriptors = kept | {key: on for key, on in redirection.channels.items() if key not in ("0", "1")}
        output = self.run(node, stdin) if node else stdin if stdin.files else NOTHING  # zsh prints `< file`
        self.scope.descriptors = kept
        return redirection.deliver(output)

    def _command(self, node: Node, redirects: list[Node], stdin: Data) -> Data:
        variables = self.scope.variables
        if _PLAIN_COMMAND.fullmatch(source := node.text or b""):
            words = [Data(word) for word in source.decode().split()]
        else:
            children = [child for child in node.children if child.type != "comment"]
            self.trace.shown += [self.run(child, stdin) for child in children if child.type == "subshell"]  # time (...)
            settings = [child for child in children if child.type == "variable_assignment"]
            redirects = [child for child in children if child.type in REDIRECTS] + redirects
            words = expand_words(self, [child for child in children if child.type not in _NOT_WORDS])
            if settings and node.type == "command":
                variables = self._settings(settings)
            elif settings:
                for setting in settings:
                    self._assignment(setting)
                words.append(COMPUTED)  # so that `export A=1` is not taken for a bare `export`
        redirection = Redirection(self, redirects) if redirects else None
        if redirection:
            words += expand_words(self, redirection.words)
            if len(words) == 1 and words[0].text == "exec":
                self.scope.descriptors.update(redirection.channels)
            stdin = redirection.input(stdin)
        while words and words[0].text in ("time", "!", "{") and words[1:] and words[1].text[:1] != "-":
            words.pop(0)
        while words and "=" in words[0].text and (assignment := ASSIGNMENT.match(words[0].text)):
            setting_word = words.pop(0)
            variables = variables | {assignment[1]: part_of(setting_word, setting_word.text[assignment.end() :])}
        output = self.dispatch(Call(self.trace, words, self.scope.cwd, variables, stdin)) if words else NOTHING
        return redirection.deliver(output) if redirection else output

    def _settings(self, assignments: list[Node]) -> dict[str, Data]:
        """The variables of a command that has assignments before it."""

        def assign_all() -> Data:
            for assignment in assignments:
                self._assignment(assignment)
            variables.update(self.scope.variables)
            return NOTHING

        variables: dict[str, Data] = {}
        self._apart(assign_all)
        return variables

    def _assignment(self, node: Node) -> None:
        target, operator, *value = node.children
        name, append = text_of(target).partition("[")[0], operator.type == "+="
        if value and value[0].type == "array":
            items = expand_words(self, [child for child in value[0].named_children if child.type != "comment"])
            items = [part_of(item, item.text.partition("]=")[2]) if _KEYED.match(item.text) else item for item in items]
        elif target.type == "subscript":
            items, append = [expand_value(self, value)], True
        else:
            self.assign(name, expand_value(self, value), append)
            return
        items = [*self.scope.arrays.get(name, ()), *items] if append else items
        self.trace.spend(len(items) >> 4)
        self.assign(name, items[0] if items else Data(""))
        self.scope.arrays[name] = items

    def _loop(self, node: Node, stdin: Data) -> Data:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if variable is None or body is None:
            return self._sequence(node, stdin)
        self._stdin = stdin
        listed = node.children_by_field_name("value")
        outputs = []
        for value in dict.fromkeys(expand_words(self, listed) if listed else lookup(self, "@")) or (COMPUTED,):
            self.trace.spend()
            self.scope.set(text_of(variable), value)
            outputs.append(self.run(body, stdin))
        return joined(outputs)

    def _call_function(self, name: str, call: Call) -> Data:
        scope = self.scope
        definition = scope.functions[name]
        body = Step("", definition.child_by_field_name("body"))
        body.redirects = definition.children_by_field_name("redirect")
        if name in self._active:
            forks.note_recursion(self.trace, name, text_of(definition))
            if self._active.count(name) > 1:  # one more round shows what it does with its own arguments
                return COMPUTED
        arguments, scope.arguments = scope.arguments, [*lookup(self, "0"), *call.words[1:]]
        scope.variables.update(call.variables)
        self._active.append(name)
        output = self._redirected(body, call.stdin)
        self._active.pop()
        scope.arguments = arguments
        return output
