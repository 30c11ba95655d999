"""Runs commands and effects through the catalog, on a disk of the test's choosing."""

from guardhook.disk import NoDisk, absolute
from guardhook.effects.hazards import Setting, hazards_of
from guardhook.effects.model import Data, Effects, Write
from guardhook.effects.programs import Programs
from guardhook.effects.shell import shell_effects
from tests.support.script_effects import Bare


class Machine(Bare):
    """A machine on which no session has done anything yet, with the project in `~/app` unless told otherwise."""

    def __init__(self, disk=None, project="~/app", protected=()):
        self.disk = disk or NoDisk("/home/dev")
        self.home, self.resolve, self.glob = self.disk.home, self.disk.resolve, self.disk.glob
        self.project = absolute(project, self.home, self.home)
        self.setting = Setting(self.project, self.project, self.disk, protected)

    def hazards(self, command):
        return hazards_of(shell_effects(command, self.project, self, Programs()), self.setting)

    def rules(self, command):
        return {hazard.rule for hazard in self.hazards(command)}

    def rules_of_edit(self, path, text, old=None):
        write = Write(self.resolve(absolute(path, self.project, self.home)), Data(text), old=old)
        return {hazard.rule for hazard in hazards_of(Effects((write,)), self.setting)}


def cases(table):
    """Lines of `rule  command`, where `-` stands for no hazard at all."""
    return [tuple(line.split(maxsplit=1)) for line in table.strip().splitlines() if line.strip()]


def agrees(rule, found):
    return not found if rule == "-" else rule in found
