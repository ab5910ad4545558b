"""The HTML report in a real browser: html_test.py GAPLINE."""

import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path
from typing import Any

from browser import Browser

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
SKIPPED = 77

SCRIPT = """import numpy as np
import pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
add = cl.Program(queue.context, "kernel void add(global int *a) { a[get_global_id(0)] += 1; }").build().add
data = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 256)
for _ in range(200):
    add(queue, (64,), None, data)
    cl.enqueue_copy(queue, np.empty(64, np.int32), data)  # LINE
"""


def markup(name: str) -> str:
    """It would leave any element or attribute that it was put into unescaped. It has no slash, to be a file's name."""
    return f"\"'><img id=injected src={name}.png onerror=alert(1)>&amp;{{0}}"


def nanoseconds(text: str) -> float:
    figure, unit = text.lstrip("~").split()
    return float(figure) * UNITS[unit]


def sql(trace: Path, statement: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(trace)) as database, database:
        return database.execute(statement, values).fetchall()


class HtmlReport(unittest.TestCase):
    gapline: str
    folder: Path
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def run_gapline(self, *words: object) -> bytes:
        done = subprocess.run([self.gapline, *map(str, words)], cwd=self.folder, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def fixture(self, name: str) -> Path:
        path = self.folder / f"{name}.gapline"
        path.write_bytes(gzip.decompress((FIXTURES / "answers" / f"{name}.gapline.gz").read_bytes()))
        return path

    def show(self, *words: object) -> Path:
        """Opens a report, and checks that the browser asked for that file alone and had no complaint."""
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".html", delete=False) as file:
            file.write(self.run_gapline("report", "--html", *words))
        page = Path(file.name)
        self.browser.open(page)
        requests = self.browser.events_of("Network.requestWillBeSent")
        self.assertEqual([request["request"]["url"] for request in requests], [page.as_uri()])
        self.assertEqual(self.browser.events_of("Log.entryAdded"), [])
        return page

    def text(self, selector: str) -> str:
        return str(self.browser.evaluate(f"document.querySelector({json.dumps(selector)}).textContent"))

    def boxes(self, selector: str) -> list[dict[str, Any]]:
        boxes = self.browser.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].filter(e => e.checkVisibility())"
            ".map(e => ({...e.getBoundingClientRect().toJSON(), lines: e.innerText.split(/\\n+/)}))"
        )
        return list(boxes)

    def hover(self, box: dict[str, Any]) -> list[str]:
        self.browser.move_to(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        (tip,) = self.boxes(".tip")
        self.assertTrue(tip["left"] >= 0 and tip["top"] >= 0 and tip["right"] <= 1366 and tip["bottom"] <= 768, tip)
        return list(tip["lines"])

    def hover_round(self) -> list[tuple[dict[str, Any], list[str]]]:
        self.browser.evaluate("document.querySelector('.round').scrollIntoView({block: 'center'})")
        return [(box, self.hover(box)) for box in self.boxes(".segment") if box["width"] >= 4]

    def test_each_segment_has_its_own_name_and_length(self) -> None:
        trace = self.fixture("h100-lu")
        self.show(trace)
        lengths = sql(trace, "SELECT name, end_ns - start_ns FROM api_calls")
        lengths += sql(trace, "SELECT name, end_ns - start_ns FROM device_commands")
        ns_per_pixel = nanoseconds(self.text("#round h2").split(", ")[1]) / self.boxes(".plot")[0]["width"]
        tips = {}
        for box, lines in self.hover_round():
            name, length = lines[0].rsplit(", ", 1)
            tips[name] = lines
            ns = nanoseconds(length)
            if "It reaches beyond this picture" not in lines:
                self.assertAlmostEqual(ns, box["width"] * ns_per_pixel, delta=0.011 * ns + ns_per_pixel, msg=lines)
            if name.startswith(("cl", "lu_")) and "~" not in length:
                self.assertTrue(any(n == name.split()[0] and abs(own - ns) <= 0.005 * ns for n, own in lengths), lines)
        kinds = {"clEnqueueNDRangeKernel lu_kernel1", "clFinish", "lu_kernel2", "sync return", "queued", "submitted"}
        self.assertLessEqual(kinds, set(tips))
        self.assertIn("the wait for it has not returned", tips["sync return"][1])
        self.assertRegex(" ".join(tips["sync return"]), r"clFinish lu\.c:\d+")

    def test_zoom_widens_the_segments(self) -> None:
        self.show(self.fixture("h100-lu"))
        before = self.boxes(".plot")[0]["width"]
        button = self.boxes(".zooms label")[1]
        self.browser.click(button["x"] + 5, button["y"] + 5)
        self.assertAlmostEqual(self.boxes(".plot")[0]["width"], 4 * before, delta=1)

    def test_the_sentences_are_those_of_the_other_reports(self) -> None:
        trace = self.fixture("h100-lu")
        for scope in [], ["--part", "steady"], ["--from", "0.1", "--to", "0.2"]:
            self.show(*scope, trace)
            report = json.loads(self.run_gapline("report", "--json", *scope, trace))
            self.assertIn(self.text("h1"), report["verdict"]["text"])
            for finding in report["findings"]:
                self.assertIn(finding["title"], self.text("#findings"))
                self.assertIn(finding["explanation"], self.text("#findings"))

    def record_with_markup(self) -> Path:
        script = self.folder / f"{markup('path')}.py"
        script.write_text(SCRIPT.replace("LINE", markup("line") + "</style></table>"))
        trace = self.folder / "markup.gapline"
        self.run_gapline(
            "record", "--no-calibration", "-o", trace, "--", sys.executable, script, markup("argument")[2:]
        )
        script.write_text("This came after the run.\n" * 20)
        sql(trace, "UPDATE names SET text = ? WHERE text = 'add'", markup("kernel"))
        sql(trace, "UPDATE devices SET name = ?", markup("device"))
        sql(trace, "INSERT INTO notes SELECT 1, min(start_ns), max(start_ns), ? FROM calls", markup("note"))
        sql(
            trace,
            "INSERT INTO tuned_kernels VALUES ('k', 1, 'cpu', 900, 100, 300, ?, ?)",
            markup("sum"),
            markup("patch"),
        )
        sql(
            trace,
            "INSERT INTO tuned_lines VALUES ('k', 'k.cl', 7, ?, 64, 600, 'slow-math', ?)",
            markup("cl"),
            markup("why"),
        )
        sql(trace, "INSERT INTO trial_baselines VALUES (1000, 1)")
        sql(
            trace,
            "INSERT INTO trials (combined, rule, fix, outcome, results, predicted_ns, runs, in_loop, part_ns, "
            "saved_ns, low_ns, high_ns, pairs) "
            "VALUES (0, 'edit', ?, 'faster', 'same', 500, 3, 0, 1000, 400, 300, 500, ?)",
            markup("fix"),
            "1000 500\n1100 600\n900 700",
        )
        return trace

    def test_a_full_report_keeps_users_text_as_text(self) -> None:
        page = self.show(self.record_with_markup())
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('#injected, img, script').length"), 0)
        self.assertIn(markup("argument")[2:], self.text("header"))
        for section, names in {
            "#round": ["kernel", "path", "line", "device"],
            "#source": ["path", "line"],
            "#notes": ["note"],
            "#kernels": ["sum", "patch", "cl", "why"],
            "#proof": ["fix"],
            "#machine": ["device"],
        }.items():
            for name in names:
                self.assertIn(markup(name), self.text(section))
        self.assertNotIn("This came after the run", page.read_text())

        # The prediction is 500 ns, and so is the first run with the fix.
        dot = self.boxes(".runs.after i")[0]
        mark = self.boxes(".predicted")[0]
        self.assertEqual(len(self.boxes(".runs i")), 6)
        self.assertAlmostEqual(dot["x"] + dot["width"] / 2, mark["left"], delta=2)

        self.browser.open(page, width=360, scheme="dark")
        self.browser.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(23, 25, 29)")
        self.browser.open(page, scheme="dark", media="print")
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(255, 255, 255)")

    def test_the_policy_stops_what_escaping_might_miss(self) -> None:
        page = self.show(self.fixture("two-queues"))
        self.browser.save_picture(self.folder / "own.png")
        spoiled = self.folder / "spoiled.html"
        spoiled.write_text(page.read_text().replace("<main>", "<main><img src=own.png><script>window.ran=1</script>"))
        self.browser.open(spoiled)
        self.assertEqual(self.browser.evaluate("[document.images[0].naturalWidth, 'ran' in window]"), [0, False])

    def test_a_long_range_is_drawn_in_few_pieces(self) -> None:
        page = self.show("--from", "0", "--to", "1000", self.fixture("h100-cg"))
        self.browser.evaluate("document.querySelector('.round').scrollIntoView({block: 'center'})")
        lines = self.hover(self.boxes(".segment.many")[-1])
        self.assertRegex(lines[0], r"^[\d,]+ commands, .* in all$")
        self.assertLessEqual(len(self.boxes(".segment")), 1500)
        self.assertLess(page.stat().st_size, 1_000_000)

    def test_every_kind_of_trace_has_a_report(self) -> None:
        subprocess.run([self.gapline, "record", "-o", "empty.gapline", "true"], cwd=self.folder, capture_output=True)
        untimed = self.fixture("two-queues")
        sql(untimed, "UPDATE commands SET state = 2, valid = 0, clock_id = NULL")
        old = [FIXTURES / "format-1-nvidia.gapline", FIXTURES / "format-2-python.gapline"]
        imported = [FIXTURES / "import" / name for name in ("whole.atp", "radeon-1.txt", "unitrace.json")]
        for inputs in [[self.folder / "empty.gapline"], [untimed], old, *([trace] for trace in old + imported)]:
            with self.subTest(inputs):
                self.show(*inputs)
                self.assertIn(
                    self.text("h1"), json.loads(self.run_gapline("report", "--json", *inputs))["verdict"]["text"]
                )
                self.assertIn("Run", self.text("#machine"))
                self.assertIsNone(re.search(r"\b(nan|inf)\b", self.browser.evaluate("document.body.innerHTML")))


if __name__ == "__main__":
    if not shutil.which("chromium"):
        print("chromium is not installed")
        sys.exit(SKIPPED)
    HtmlReport.gapline = sys.argv.pop(1)
    unittest.main()
