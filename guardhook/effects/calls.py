"""From a call to its effects."""

from typing import TYPE_CHECKING

from guardhook.effects.links import located
from guardhook.effects.model import Act, Contact, Data, Delete, Effect, Effects, Read, Surroundings, Write
from guardhook.events import Call, EditFiles, Fetch, ReadFiles, Search, Service, Shell

if TYPE_CHECKING:
    from guardhook.effects.programs import Program

_NONE = Effects()
_SCRIPT_LANGUAGES = {
    **{name: name for name in ("python", "javascript", "ruby", "perl", "php")},
    **dict.fromkeys(("js", "node", "typescript", "ts"), "javascript"),
}


def effects_of(call: Call, surroundings: Surroundings, programs: "tuple[Program, ...]") -> Effects:
    """The readers of shell, scripts and tools are imported where they are needed: most events need none of them."""
    cwd = call.context.cwd

    def locate(path: str) -> str:
        return located(path, cwd, surroundings.home, surroundings.resolve)

    def run_shell(command: str) -> Effects:
        from guardhook.effects.programs import Programs
        from guardhook.effects.shell import shell_effects

        return shell_effects(command, cwd, surroundings, Programs(programs))

    def run_code(language: str, code: str) -> Effects:
        if language == "powershell":
            from guardhook.effects.powershell import powershell_effects

            return powershell_effects(code, cwd, surroundings, run_shell)
        if language in _SCRIPT_LANGUAGES:
            from guardhook.effects.scripts import script_effects

            return script_effects(_SCRIPT_LANGUAGES[language], code, cwd, surroundings, run_shell)
        return run_shell(code)

    match call.request:
        case Shell(command, dialect):
            return run_code(dialect, command)
        case ReadFiles(paths, names_only=False):
            files = tuple(map(locate, paths))
            return Effects(tuple(map(Read, files)), Data(files=files))
        case EditFiles(edits):
            items: list[Effect] = []
            for edit in edits:
                sources = (locate(edit.moved_from),) if edit.moved_from else ()
                path = locate(edit.path)
                items.append(Delete(path) if edit.delete else Write(path, Data(edit.text, sources), old=edit.old))
                items += [Delete(source, moved=True) for source in sources]
            return Effects(tuple(items))
        case Fetch(urls):
            return Effects(tuple(Contact(Act.READ, Data(url)) for url in urls), Data(downloads=urls or ("the web",)))
        case Search(query):
            return Effects(
                (Contact(Act.READ, service="web search", body=Data(query)),), Data(downloads=("web search",))
            )
        case Service() as service:
            from guardhook.effects.tools import service_effects

            return service_effects(service, call.arguments, locate, run_code)
    return _NONE
