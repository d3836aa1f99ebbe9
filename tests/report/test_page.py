import html
import json
import os
import re
import shutil
import subprocess
from base64 import b64decode
from xml.etree import ElementTree

import pytest

import cubelearn as cl
from cubelearn.cli.main import run
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.tree import Tree

VARIANCE = ["Variance by column", "Variance by degree"]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# Lays each page out at each width, and leaves what it measured as its only content.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><body><script>
const frames = [];
for (const [kind, page] of Object.entries(PAGES)) for (const width of [360, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {srcdoc: page, width, height: 800});
  frames.push([kind, width, document.body.appendChild(frame)]);
}
onload = () => { document.body.textContent = JSON.stringify(frames.map(([kind, width, {contentDocument: page}]) => ({
  kind, width,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  scales: [...page.images].map(image => image.naturalWidth && image.clientWidth / image.naturalWidth),
  injected: page.querySelectorAll("script, b, i, y, a, no").length,
  text: page.body.textContent,
}))); };
</script>"""


def plots(page):
    """The texts in each plot of a page, by title."""
    found = re.findall(r'<img alt="([^"]*)"[^>]*?base64,([^"]+)"', page)
    roots = {html.unescape(title): ElementTree.fromstring(b64decode(data)) for title, data in found}
    return {title: [node.text for node in root.iterfind(".//{*}text")] for title, root in roots.items()}


@pytest.mark.parametrize(
    ("kind", "titles"),
    [
        ("log", ["Leading effects", "Observed against predicted", "The link", "Interactions", *VARIANCE]),
        ("classes", ["Leading effects", "Calibration", *VARIANCE]),
        ("mutations", ["Leading effects", "Observed against predicted", *VARIANCE, "Effect of each level"]),
        ("list", ["The list", "Calibration"]),
        ("tree", ["The tree", "Calibration"]),
        ("sum", ["Weights of the rules", "Observed against predicted"]),
        ("onebit", ["Calibration"]),
    ],
)
def test_each_kind_of_model_has_its_plots(pages, kind, titles):
    assert list(plots(pages[kind]))[: len(titles)] == titles


def test_a_constant_model_says_so(pages):
    assert "No effects on" in pages["constant"]
    assert list(plots(pages["constant"])) == ["Observed against predicted"]


def test_names_reach_the_plots_as_text(pages, names):
    drawn = plots(pages["effects"])
    assert {names["dollars"], names["number"]} <= set(drawn["Variance by column"])
    assert "Größe = $5 to $9" in drawn["Effect of Größe"]
    assert "Größe = <i>малый</i>" in drawn["Effect of Größe"]


def test_pages_need_no_script_and_no_network(pages):
    for page in pages.values():
        assert "<script" not in page
        assert not re.search(r"https?:|url\(|@import|href=|src=\"(?!data:)", page)


def test_a_page_is_the_same_each_time(pages, fitted, tmp_path):
    cl.report.write_report(*fitted("tree")[:2], tmp_path / "again.html")
    assert (tmp_path / "again.html").read_text(encoding="utf-8") == pages["tree"]


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (RuleList.of(3, [({0: 1, 2: 0}, 0.9)], 0.2), "if x0 and not x2"),
        (RuleList.of(3, [], 0.2), "always"),
        (Tree.of(3, (0, 0.1, (2, 0.5, 0.8))), "x0 and x2"),
        (RuleSum.of(3, [({0: 1}, 0.6), ({1: 1}, 0.3)]), "+0.600"),
        (RuleSum.of(3, [], 0.4), "always"),
    ],
)
def test_models_written_by_hand_have_pages(model, text, tmp_path):
    cl.report.write_report(model, None, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f"<td>{text}</td>" in page
    assert "no held-out score" in page


def test_a_failure_leaves_the_earlier_page(tmp_path):
    (tmp_path / "page.html").write_text("earlier")
    with pytest.raises(cl.InputError, match="fitted"):
        cl.report.write_report(cl.SpectrumRegressor(), None, tmp_path / "page.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_command_writes_the_page_of_a_saved_model(fitted, tmp_path):
    fitted("sum")[0].save(tmp_path / "model.json")
    assert run(["show", str(tmp_path / "model.json"), "--report", str(tmp_path / "page.html")]) == 0
    assert list(plots((tmp_path / "page.html").read_text(encoding="utf-8"))) == ["Weights of the rules"]


@pytest.mark.parametrize("kind", ["effects", "classes", "list", "sum"])
def test_a_notebook_gets_an_escaped_table(fitted, names, kind):
    fragment = fitted(kind)[0]._repr_mimebundle_()["text/html"]
    assert "<table>" in fragment
    assert "<script" not in fragment
    assert names["markup"] in html.unescape(fragment)


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not on PATH")
def test_a_browser_fits_every_page_to_a_phone_and_a_laptop(pages, names, tmp_path):
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE.replace("PAGES", json.dumps(pages).replace("<", "\\u003c")), encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dump = subprocess.run([BROWSER, *flags, "--dump-dom", probe.as_uri()], capture_output=True, timeout=300, check=True)
    views = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dump.stdout.decode(), re.DOTALL)[1]))
    assert len(views) == 2 * len(pages)
    for view in views:
        where = view["kind"], view["width"]
        assert view["overflow"] == view["injected"] == 0, where
        assert len(view["scales"]) == len(plots(pages[view["kind"]])), where
        assert min(view["scales"]) > 0.65, where
        assert "<y> in $, or $" in view["text"] or view["kind"] == "mutations"
        assert names["markup"] in view["text"] or view["kind"] in ("constant", "stump", "mutations", "onebit"), where
