"""Skipping idle code must lose no effect."""

import pytest

from tests.support.script_effects import spelled

CASES = [
    ("javascript", "import { rm as r } from 'fs'\ntest('a', () => { r('a') })\n1", "delete /p/a"),
    ("javascript", "function go() { fs.rmSync(p) }\nconst p = 'a'\ntest('a', () => { go() })\n1", "delete /p/a"),
    ("javascript", "let p\nbefore(() => {\n  p = 'a'\n})\nfs.rmSync(p)", "delete /p/a"),
    ("javascript", "const c = ['ls']\nbefore(() => { c.push('-l') })\nBun.spawn(c)", "shell ls -l"),
    ("javascript", "const o = { r: fs.unlink }\nit('a', () => { o.r('a') })\n1", "delete /p/a"),
    ("javascript", "test('a', () => {\n  const a = add1(1)\n  expect(a).toBe(2)\n})\n1", ""),
    ("python", "from os import remove as r\ndef test_a():\n    r('a')", "delete /p/a"),
    ("python", "import os\ndef a():\n    global p\n    p = 'a'\ndef b():\n    os.remove(p)", "delete /p/a"),
]


@pytest.mark.parametrize(("language", "code", "expected"), CASES)
def test_effects(language, code, expected):
    assert spelled(language, code) == expected
