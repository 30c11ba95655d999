"""What the rest of a call says about one of its effects."""

from functools import cached_property

from guardhook.effects.model import Effects, Invoke, Write


class WholeCall:
    """Each answer is worked out once, so that a call with many effects still takes linear time."""

    def __init__(self, effects: Effects) -> None:
        self._items = effects.items
        self.program = ""  # whose effect is being judged; "" for an agent's own file tool

    @cached_property
    def arguments(self) -> str:
        """Those of all its programs, one a line, in lower case. A folder's name says nothing of the purpose."""
        invokes = (item.words for item in self._items if isinstance(item, Invoke))
        return "\n".join(word for words in invokes if words[:1] != ("cd",) for word in words[1:]).lower()

    @cached_property
    def names_guardhook(self) -> bool:
        return "guardhook" in self.arguments

    @cached_property
    def written(self) -> frozenset[str]:
        return frozenset(item.path for item in self._items if isinstance(item, Write))
