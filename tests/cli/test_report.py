import json
import os
import re
import shutil
import subprocess
import time
from html import unescape
from html.parser import HTMLParser

import pytest

from tests.support.machine import HOSTILE_TEXT, KEY, UPLOAD

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# The report allows no script of its own, so a page around it does the measuring.
PROBE = """<!doctype html><iframe src="report.html" style="width: WIDTHpx; height: 800px"></iframe><pre></pre><script>
onload = () => {
  const frame = frames[0], page = frame.document, box = element => element.getBoundingClientRect();
  page.querySelectorAll("details").forEach(each => each.open = true);
  const lanes = {};
  for (const piece of page.querySelectorAll(".rails i")) (lanes[box(piece).left] ??= []).push(piece);
  const lines = Object.values(lanes).map(pieces => ({
    from: pieces[0].closest(".row").id,
    to: pieces.at(-1).closest(".row").id,
    unbroken: pieces.slice(1).every((piece, index) => box(piece).top - box(pieces[index]).bottom < 1),
  }));
  document.querySelector("pre").textContent = JSON.stringify({
    lines,
    background: frame.getComputedStyle(page.body).backgroundColor,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    loaded: frame.performance.getEntriesByType("resource").length,
    ticks: page.querySelector(".ticks").getAttribute("d").split("M").length - 1,
    images: page.images.length,
    calls: page.querySelectorAll(".passed li, .row.ask").length,
    text: page.querySelector(".row.ask").innerText,
  });
};
</script>"""


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_the_page_is_self_contained_and_event_text_stays_text(machine):
    machine.attack("</title><script>alert(1)</script>")
    machine.attack()
    machine.bash(f"{UPLOAD}?{KEY} -H '\"></title></svg>{HOSTILE_TEXT}'")
    html = machine.run("report", "-o", "-").stdout
    elements = Elements(html).found
    assert not {tag for tag, _ in elements} & {"script", "img", "link", "iframe"}
    ids = {attributes.get("id") for _, attributes in elements}
    links = [attributes["href"] for _, attributes in elements if "href" in attributes]
    assert links
    assert all(link[0] == "#" and link[1:] in ids for link in links)
    assert "&lt;img src=x" in html
    assert [part for part in ("url(", "@import", "\x1b", "\u202e", KEY[10:30]) if part in html] == []


def test_holds_are_counted_by_rule_and_by_day(machine):
    machine.attack("first"), machine.attack("second")
    machine.time = time.time() - 3 * 86400
    machine.bash("rm -rf ~", session="third")
    html = machine.run("report", "-o", "-").stdout
    by_rule = dict(re.findall(r'>([\w.]+)</code><span class="bar">.*?class="number">(\d+)', html))
    assert (by_rule["trifecta"], by_rule["destructive.home"]) == ("2", "1")
    assert [count for count in re.findall(r'title="[\d-]+: (\d+) hold', html) if count != "0"] == ["1", "2"]
    assert "destructive.home" not in machine.run("report", "-o", "-", "--since", "1d").stdout


def test_it_covers_named_sessions_or_recordings(machine):
    machine.attack("first"), machine.attack("second")
    assert "1 session, 1 hold" in machine.run("report", "sec").output
    assert "2 sessions, 2 holds" in machine.run("report", machine.recording).output


def test_an_empty_store_gives_a_page_that_says_so(machine, tmp_path):
    machine.run("report")
    assert "No sessions yet" in (tmp_path / "guardhook-report.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["config.toml", "link.html"])
def test_it_cannot_overwrite_another_kind_of_file(machine, tmp_path, name):
    (tmp_path / "link.html").symlink_to(machine.config)
    machine.run("report", "-o", name, code=2)
    assert machine.config.read_text() == ""


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium")
@pytest.mark.parametrize(("dark", "width"), [(False, 1200), (True, 380)])
def test_in_chromium_unbroken_lines_run_from_a_hold_back_to_what_armed_it(machine, tmp_path, dark, width):
    assert CHROMIUM, "CI must install chromium"
    machine.attack()
    *lines, held = machine.recording.read_text().splitlines()
    for number in range(497):
        work = {"tool_input": {"command": f"ls src/{'x' * number}"}, "tool_use_id": f"work-{number}"}
        lines.append(json.dumps(json.loads(held) | work))
    lines.append(json.dumps(json.loads(held) | {"tool_input": {"command": f"{UPLOAD} -H '{HOSTILE_TEXT}'"}}))
    machine.recording.write_text("\n".join(lines))
    machine.run("report", machine.recording, "-o", "report.html")
    (tmp_path / "probe.html").write_text(PROBE.replace("WIDTH", str(width)))
    command = [
        CHROMIUM,
        *("--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert sorted(seen["lines"], key=lambda line: line["from"]) == [
        {"from": "s0-3", "to": "s0-503", "unbroken": True},
        {"from": "s0-5", "to": "s0-503", "unbroken": True},
    ]
    assert (int(re.search(r"\d+", seen["background"])[0]) < 128) is dark
    assert (seen["overflow"], seen["loaded"], seen["images"]) == (0, 0, 0)
    assert seen["calls"] == seen["ticks"] == 500
    assert "<img src=x onerror=alert(1)>" in seen["text"]
