"""shardc report, in Chromium."""

import contextlib
import json
import os

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.tools.browser import NoBrowserError, chromium, prefer_scheme
from tests.tools.programs import ROOT, named
from tests.tools.samples import HOSTILE, HOSTILE_SHOWN, HUGE, TILINGS, hostile, identity

MODEL = named("llm_train_fsdp_tp").path
SCOPED = named("edge_debug_info").path
OUTER = ROOT / "examples" / "seed_matmul_outer.mlir"
LOOP = ROOT / "examples" / "loop.json"
H100 = ("--hardware", "h100")

CELLS = "return [...arguments[0].rows].map((row) => [...row.cells].map((c) => c.textContent))"
# The distinct opaque colours of a canvas.
COLOURS = """
const canvas = arguments[0];
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return [...new Set(new Uint32Array(data.buffer))].filter((pixel) => pixel >>> 24 === 255);
"""


class Page:
    def __init__(self, browser, shardc, folder):
        self.browser = browser
        self.shardc = shardc
        self.path = folder / "plan.html"

    def open(self, file, *flags, stdin=""):
        self.shardc.output("report", file, "-o", self.path, *flags, stdin=stdin)
        self.browser.get(self.path.as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def count(self, selector):
        return self.script("return document.querySelectorAll(arguments[0]).length", selector)

    def script(self, source, *arguments):
        return self.browser.execute_script(source, *arguments)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def column(self, title):
        headings, *rows = self.script(CELLS, self.find("#collective-table"))
        return [row[headings.index(title)] for row in rows[::2]]

    def explanations(self):
        return [row[1] for row in self.script(CELLS, self.find("#collective-table"))[2::2]]

    def indices(self):
        return list(map(int, self.column("#")))

    def heading(self, title):
        return self.browser.find_element(By.XPATH, f"//*[@id='collectives']//th[button='{title}']")

    def tiles(self):
        labels, *rows = self.script(CELLS, self.find("#tile-grid"))
        return {(row[0], label): cell for row in rows for label, cell in zip(labels[1:], row[1:])}

    def colours(self, selector):
        return set(self.script(COLOURS, self.find(selector)))

    def requests(self):
        """What the page asked for, itself included."""
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        urls = [e["request"]["url"] for e in sent if e["documentURL"] == self.path.as_uri()]
        return {url for url in urls if not url.startswith("data:")}


@pytest.fixture(scope="module")
def browser():
    with contextlib.ExitStack() as stack:
        try:
            started = stack.enter_context(chromium())
        except NoBrowserError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
        yield started


@pytest.fixture
def page(browser, shardc, tmp_path):
    """After each test, checks that the page loaded nothing else and reported no error."""
    prefer_scheme(browser, "light")
    page = Page(browser, shardc, tmp_path)
    yield page
    assert page.requests() == {page.path.as_uri()}
    assert [e["message"] for e in browser.get_log("browser") if e["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def collectives(shardc):
    return shardc.compile(MODEL, *H100)["schedule"]["collectives"]


@pytest.mark.parametrize("flags", [(), H100])
def test_it_shows_the_plan_that_compile_gives(shardc, page, flags):
    plan = shardc.compile(MODEL, *flags)
    page.open(MODEL, *flags)
    assert plan["plan_digest"] in page.text("footer")
    assert f"in {plan['summary']['collective_count']} collectives" in page.text("#summary")
    assert ("No hardware was given" in page.text("#timeline")) == (not flags)
    assert len(page.colours("#timeline-chart")) > 3
    assert page.colours("#memory-chart")
    assert plan["summary"]["memory"]["live"][0]["local_type"] in page.text("#live-table")


def test_it_opens_with_the_verdict_the_warnings_and_the_suggestions(shardc, page):
    flags = [*H100, "--result", "0=P()"]
    explained = json.loads(shardc.output("explain", OUTER, *flags, "--format", "json"))
    page.open(OUTER, *flags)
    assert page.text("#verdict").startswith("Fits on h100, in ")
    [suggestion, *_] = explained["explanation"]["suggestions"]
    assert suggestion["spec"] in page.text("#suggestion-list li")
    assert "received 768 B → 0 B" in page.text("#suggestion-list li")
    tops = [page.find(f"#{part}").rect["y"] for part in ("verdict", "warnings", "suggestions")]
    assert tops == sorted(tops)
    assert tops[-1] < min(page.script("return innerHeight"), page.find("#breakdown").rect["y"])

    page.open(OUTER, "--no-suggestions")
    assert "Name the hardware" in page.text("#verdict")
    assert page.text("#suggestion-list") == "None were sought."


def test_the_verdict_says_what_fails(page):
    request = json.loads(identity("x=2", "65536x65536x16xf32", "P()")) | {
        "checks": {"max_memory": 1}
    }
    page.open("-", *H100, stdin=json.dumps(request))
    assert page.text("#verdict.failed").startswith(
        "Does not fit on h100: a device needs 512.00 GiB"
    )
    assert "OVER_BUDGET" in page.text("#verdict")


def test_a_remedy_names_its_activations_and_says_that_it_is_modelled(shardc, page, tmp_path):
    chip = tmp_path / "chip.json"
    chip.write_text(json.dumps({"name": "h100", "memory_bytes": 1000}))
    flags = ["--hardware", chip, "--no-search"]
    explained = json.loads(shardc.output("explain", MODEL, *flags, "--format", "json"))
    best = explained["explanation"]["shortfall"]["remedies"][0]
    page.open(MODEL, *flags)
    page.find("#suggestion-list summary").click()
    item = page.text("#suggestion-list li")
    assert item.count("→ about") == 2
    assert "does not fit yet" in item
    assert item.count(" from the ") == len(best["activations"]) > 0
    assert best["activations"][0]["local_type"] in item


def test_many_warnings_do_not_bury_the_rest(shardc, page):
    ops = [
        {"kind": "custom_call", "operands": ["a"], "results": [{"name": name, "type": "8xf32"}]}
        | {"attributes": [{"name": "call_target_name", "text": name}]}
        for name in "bcdef"
    ]
    request = json.loads(identity("x=2", "8xf32", "x"))
    request["program"]["functions"][0] |= {"ops": ops, "results": [{"value": n} for n in "bcdef"]}
    page.open("-", stdin=json.dumps(request))
    assert page.count("#warning-list li") == 3
    page.find("#warnings button").click()
    warnings = shardc.compile("-", stdin=json.dumps(request))["diagnostics"]
    assert page.count("#warning-list li") == len(warnings) > 3


def test_scopes_open_and_sort(shardc, page):
    def names():
        return [row[0] for row in page.script(CELLS, page.find("#scope-table"))[1:]]

    breakdown = shardc.compile(SCOPED, *H100, "--breakdown")["breakdown"]
    page.open(SCOPED, *H100)
    assert "MFU <0.1% of " in page.text("#summary")
    assert "backward" in page.text("#passes")
    assert "backward" in page.text("#legend")
    outer = [scope for scope in breakdown["scopes"] if scope.get("parent") == 0]
    orders = set()
    for field in ("seconds", "flops", "live_bytes"):
        page.find(f"#by-{field}").click()
        sizes = {scope["name"]: float(scope["total"][field]) for scope in outer}
        order = tuple(name for name in names() if name in sizes and name != "(rest)")
        assert list(order) == sorted(order, key=sizes.get, reverse=True)
        orders.add(order)
    assert len(orders) > 1
    page.find("#scope-0").send_keys(Keys.ENTER)
    assert names() == ["Whole program"]
    page.press(Keys.ENTER)
    assert len(names()) > len(outer)

    page.open(OUTER)
    assert "debug_info=True" in page.text("#breakdown")


def test_it_shows_the_host(page):
    page.open(ROOT / "tests" / "production" / "offload_activations.mlir", *H100)
    assert "8.00 GiB is copied there, and 8.00 GiB back" in page.text("#summary")
    assert "host_copy" in page.text("#legend")


def test_sorting_and_paging(page, collectives):
    page.open(MODEL, *H100)
    sizes = [int(c["received_bytes"]) for c in collectives]
    for order in ("descending", "ascending"):
        assert page.heading("Received").get_attribute("aria-sort") == order
        first = page.indices()
        page.find("#next").click()
        shown = [sizes[i] for i in first + page.indices()]
        assert shown == sorted(sizes, reverse=order == "descending")[:40]
        page.heading("Received").find_element(By.TAG_NAME, "button").click()


def test_search_and_causes(page, collectives):
    page.open(MODEL, *H100)
    page.find("#search").send_keys("ALL_gather  →")
    assert set(page.column("Collective")) == {"all_gather"}
    count = sum(c["kind"] == "COLLECTIVE_KIND_ALL_GATHER" for c in collectives)
    assert f"of {count} collectives" in page.text("#matches")
    page.find("#search").send_keys(" nowhere")
    assert (page.indices(), page.text("#matches")) == ([], "No collectives.")

    page.find("#cause-list button").click()
    cause = page.text("#cause-list p")
    assert {why[: len(cause)] for why in page.explanations()} == {cause}
    page.find("#all-causes").click()
    assert page.text("#matches").startswith(f"1 to 20 of {len(collectives)} ")


def test_the_keyboard_reaches_and_works_everything(page):
    page.open(MODEL, *H100)

    def tab_to(selector):
        for _ in range(40):
            page.press(Keys.TAB)
            name, found = (
                page.browser.switch_to.active_element.accessible_name,
                page.count(f"{selector}:focus"),
            )
            assert name
            if found:
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#timeline-chart")
    page.press(Keys.ARROW_RIGHT, Keys.ARROW_DOWN, Keys.HOME)
    first = page.text("#timeline-detail")
    assert "Collective " in first
    page.press(Keys.ARROW_RIGHT)
    assert page.text("#timeline-detail") != first
    pictures = []
    for key in "0+0":
        page.press(key)
        pictures.append(page.script("return document.getElementById('memory-chart').toDataURL()"))
    assert pictures[0] == pictures[2] != pictures[1]

    tab_to("#tensor")
    tiling = page.text("#tiling")
    page.press(Keys.END)
    assert page.text("#tiling") != tiling
    page.press(Keys.HOME)
    tab_to("#tile-grid td")
    page.press(Keys.ARROW_DOWN)
    assert page.text("#tile-detail").startswith(f"Device {page.text('td:focus').split(',')[0]} ")
    assert not page.text("#tile-detail").startswith("Device 0 ")

    tab_to("#collective-table button")
    page.press(Keys.ENTER)
    assert page.indices() == list(range(20))
    tab_to("#next")
    page.press(Keys.SPACE)
    assert page.text("#matches").startswith("21 to 40 ")


def test_dark_mode_follows_the_system_and_the_button(page):
    def looks():
        background = page.find("body").value_of_css_property("background-color")
        return int(background.split("(")[1].split(",")[0]), page.colours("#timeline-chart")

    page.open(MODEL)
    light = looks()
    page.find("#theme").click()
    dark = looks()
    assert dark[0] < 50 < 200 < light[0]
    assert dark[1] != light[1]
    prefer_scheme(page.browser, "dark")
    page.browser.refresh()
    assert looks()[0] == dark[0]
    assert page.find("#theme").get_attribute("aria-pressed") == "true"


@pytest.mark.parametrize(("mesh", "tensor_type", "spec", "tiles"), TILINGS)
def test_tiles_name_their_devices(page, mesh, tensor_type, spec, tiles):
    page.open("-", stdin=identity(mesh, tensor_type, spec))
    assert page.tiles() == tiles
    assert ("partial results along x" in page.text("#tiling")) == ("unreduced" in spec)
    assert page.count("td.padded") == sum("+" in c or c == "padding" for _, c in tiles)


def test_any_device_of_a_huge_mesh_is_found(page):
    page.open("-", stdin=HUGE)
    assert len(page.tiles()) == 64
    page.find("#device").send_keys(Keys.BACKSPACE, "5000")
    assert page.text("#tile-detail").startswith(
        "Device 5000 (a=2, b=7, c=0, d=8) holds [4:6, 0:3, 0:8, 0:32, 49:56]. "
        "That tile is on 16 devices: 4992, 4993,"
    )


def test_a_long_loop_is_cut_and_says_so(page):
    page.open("-", *H100, stdin=LOOP.read_text().replace('"5"', '"2000000000"'))
    assert "Loops show only their first" in page.text("#timeline")
    assert "2,000,000,000" in page.column("Runs")


def test_an_unknown_figure_is_no_number(page):
    page.open(named("sci_conjugate_gradient").path)
    assert "not exact" in page.text("#summary")
    assert "?" in page.column("Runs")
    page.open(named("sci_conjugate_gradient").path, *H100, "--no-suggestions")
    assert "The time of a step is unknown" in page.text("#verdict")


def test_a_hostile_name_stays_text(page, tmp_path):
    file = tmp_path / HOSTILE.replace("/", "|")
    file.write_text(hostile())
    page.open(file)
    page.find("#timeline-chart").send_keys(Keys.ARROW_DOWN)
    assert (page.count("script"), page.count("img")) == (2, 0)
    assert HOSTILE_SHOWN.replace("/", "|") in page.browser.title
    for part in (
        "header",
        "#summary",
        "#breakdown",
        "#timeline",
        "#tiles",
        "#causes",
        "#collectives",
        "#warnings",
    ):
        assert HOSTILE_SHOWN in page.text(part), part


def test_the_policy_allows_no_other_script_and_no_request(page):
    page.open(LOOP)
    violated = page.browser.execute_async_script("""
        const seen = [];
        addEventListener("securitypolicyviolation", (event) => {
          if (seen.push(event.effectiveDirective) === 2) arguments[0](seen);
        });
        document.body.append(Object.assign(document.createElement("script"), {text: "0"}));
        fetch("data:,").catch(() => {});
    """)
    assert sorted(violated) == ["connect-src", "script-src-elem"]
    assert page.browser.get_log("browser")


def test_the_405b_program_stays_small(page):
    page.open(named("scale_llama3_405b_8192").path, *H100, "--no-suggestions")
    assert page.path.stat().st_size < 5e6
    assert page.count("*") < 2500
    assert len(page.colours("#timeline-chart")) > 3
    for _ in ("ascending", "descending"):
        page.heading("#").find_element(By.TAG_NAME, "button").click()
    assert page.indices()[0] > 1000
    page.find("#search").send_keys("all_reduce")
    assert set(page.column("Collective")) - {"all_reduce max"} == {"all_reduce"}
    page.find("#tensor-search").send_keys("[125] down")
    assert "53248x16384xf32" in page.text("#tiling")
