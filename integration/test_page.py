"""The page of `--html`, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, seqc, tmp_path):
    """Opens the page of a check offline, and fails the test if it has an error or loads anything."""
    context, trouble = browser.new_context(offline=True), []

    def open_page(*args, exits=10):
        seqc("check", *args, "--html", "page.html", exits=exits)
        page, address = context.new_page(), (tmp_path / "page.html").as_uri()
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda request: request.url == address or trouble.append(request))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert trouble == []


def test_steps_stand_in_their_tasks_columns(show, examples):
    page = show(examples / "lost_update.cp")
    expect(page.locator(".task")).to_have_text(["main", "increment#1", "increment#2"])
    expect(page.locator("#rows .row")).to_have_count(9)
    expect(page.locator("#rows .switch")).to_have_count(4)
    columns = [task.bounding_box()["x"] for task in page.locator(".task").all()]
    tasks = [columns.index(step.bounding_box()["x"]) for step in page.locator(".step").all()]
    assert tasks == [0, 0, 1, 2, 2, 1, 0, 0, 0]


def test_keys_move_the_source_and_the_state(show, examples):
    page = show(examples / "lost_update.cp")
    for key, step, line, changed in [
        ("End", 9, "assert counter = 2", []),
        ("Home", 1, "post a := increment()", []),
        ("ArrowRight", 3, "seen := counter", []),
        ("ArrowDown", 4, "seen := counter", []),
        ("ArrowDown", 5, "counter := seen + 1", ["counter0 → 1"]),
        ("ArrowLeft", 4, "seen := counter", []),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#position")).to_contain_text(f"step {step} of 9")
        expect(page.locator("#lines .current")).to_contain_text(line)
        expect(page.locator(".changed")).to_have_text(changed)


def test_a_deadlock_says_who_waits_for_whom(show, examples):
    page = show(examples / "transfer.c")
    expect(page.locator("#headline")).to_have_text("deadlock")
    expect(page.locator("#culprits")).to_contain_text("held by pay_rent#1")
    expect(page.locator("#culprits")).to_contain_text("held by refund#1")


def test_source_text_stays_text(show, tmp_path):
    markup = "</script><img src=x onerror=alert(1)><!-- &amp; {data}"
    (tmp_path / "<b>.cp").write_text(f"proc main() begin assert /* {markup} */ false end")
    page = show("<b>.cp")
    expect(page.locator("#lines .current")).to_contain_text(markup)
    expect(page.locator("#file")).to_have_text("<b>.cp")
    expect(page.locator("img, b")).to_have_count(0)


def test_only_the_visible_part_of_a_long_trace_is_drawn(show, tmp_path):
    (tmp_path / "long.cp").write_text(
        "var n: int := 0\nproc main() begin\nwhile n < 5000 do\nn := n + 1\ndone;\nassert false\nend"
    )
    page = show("long.cp")
    expect(page.locator("#position")).to_contain_text("step 10002 of 10002")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".changed")).to_have_text(["n0 → 1"])
    assert page.locator(".row").count() < 100


def test_a_result_without_a_trace_has_its_facts(show, examples):
    page = show(examples / "lost_update.cp", "--rounds", "1", exits=0)
    expect(page.locator("#verdict")).to_have_text("bounded:")
    expect(page.locator("#facts")).to_contain_text("no assertion is reached")
    expect(page.locator("#trace")).to_be_hidden()
