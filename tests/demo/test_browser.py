import csv
import io
import re
import shutil
from pathlib import Path

import openpyxl
import pytest

import hf_sentiment

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

MARKUP = '"><b id=planted>x</b> ${7*7} {{7*7}} `'
CHINESE = ["房间很干净，住了两晚。", "早餐太差，我们坐火车来的。", "服务一般，没有开车。"]
ENGLISH = ["The room is clean.", "Breakfast was awful.", "The bed is average."]
PHONE = {"width": 360, "height": 560}


@pytest.fixture(scope="module")
def visit(demo):
    """Opens the demo. No page may raise an error, or ask another host for anything."""
    faults = []

    def block(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(**options):
        page = browser.new_page(**options)
        page.set_default_timeout(60_000)
        page.route(re.compile(f"^(?!{re.escape(demo.local_url)})"), block)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(demo.local_url, timeout=120_000)
        page.locator("[aria-pressed=true]").wait_for()
        return page

    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield open_page
    assert faults == []


@pytest.fixture(scope="module")
def desktop(visit):
    return visit(locale="en-US")


@pytest.fixture(scope="module")
def phone(visit):
    return visit(locale="zh-HK", viewport=PHONE)


def table(rows, header=("review",), encoding="utf-8"):
    csv.writer(text := io.StringIO()).writerows([header, *([row] if isinstance(row, str) else row for row in rows)])
    return text.getvalue().encode(encoding)


def upload(page, content, name="reviews.csv"):
    page.locator("#file-tab").click()
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def report(page):
    return page.frame_locator("iframe:visible").locator("main")


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path().read_bytes()


def classify(page, text):
    page.locator("#review-tab").click()
    page.locator("textarea").fill(text)
    page.locator("#review-form button").click()


def reads(locator, text):
    """What is shown, without the other language's words."""
    expect(locator).to_contain_text(text, use_inner_text=True)


def test_each_model_gives_a_verdict_only_on_what_it_reads_and_text_stays_text(desktop, models):
    classify(desktop, text := f"房間很乾淨，讓人滿意，早餐也非常好。{MARKUP}")
    reads(desktop.locator("#verdicts h2"), ["Positive", "No verdict"])
    expect(desktop.locator(".marked")).to_have_text(text)
    assert desktop.locator("#planted").count() == 0

    classify(desktop, "Breakfast was awful.")
    reads(
        desktop.locator("#verdicts h2"), ["No verdict", models["english"].predict("Breakfast was awful.").label.title()]
    )
    reads(desktop.locator(".weights"), re.compile(r"(awful|Breakfast) [+-]\d+\.\d\d"))
    classify(desktop, " \n")
    reads(desktop.locator("#verdicts"), "Type a review")
    classify(desktop, "好" * 5_001)
    reads(desktop.locator("#verdicts"), "over the limit of 5,000")


def test_the_page_says_what_each_model_learned_and_offers_it_examples_of_that(desktop):
    desktop.locator("#review-tab").click()
    reads(desktop.locator(".learned li"), ["mostly in Chinese", "mostly in English"])
    for name, is_english in {"chinese": False, "english": True}.items():
        offered = desktop.locator(".examples section", has_text=f"Examples for {name}").get_by_role("button")
        assert {text.isascii() for text in offered.all_inner_texts()} == {is_english}
    offered.first.click()
    expect(desktop.locator(".marked")).to_have_text(offered.first.inner_text())


def test_a_slow_answer_never_replaces_that_of_a_later_review(desktop, stalling):
    classify(desktop, "早餐太差，太慢。")
    classify(desktop, "房间很干净。")
    expect(desktop.locator(".marked")).to_have_text("房间很干净。")
    with desktop.expect_response(lambda response: "慢" in (response.request.post_data or "")) as late:
        stalling.go.set()
    assert "太差" in late.value.json()
    desktop.locator("textarea").press_sequentially("不")
    assert desktop.locator(".marked").inner_text() == "房间很干净。"
    expect(desktop.locator("#verdicts > *")).to_have_css("opacity", "0.3")  # now that the text has changed


def test_a_file_gets_the_report_of_the_command_and_three_downloads(desktop, models, tmp_path):
    rows = [(MARKUP if row % 2 else "North", CHINESE[row % 3]) for row in range(12)] + [("North", "Прекрасно.")]
    (source := tmp_path / "reviews 1.csv").write_bytes(table(rows, (f"shop{MARKUP}", "review")))
    upload(desktop, source.read_bytes(), source.name)
    desktop.get_by_label("Compare by").select_option(f"shop{MARKUP}")
    expect(report(desktop).locator(".groups")).to_contain_text(MARKUP)
    assert desktop.locator("#planted").count() == report(desktop).locator("#planted").count() == 0
    frame = desktop.locator("iframe:visible")
    assert "allow-scripts" not in frame.get_attribute("sandbox")
    desktop.wait_for_function("f => f.contentDocument.body.scrollHeight <= f.clientHeight", arg=frame.element_handle())

    named = shutil.copytree(models["chinese"].folder, tmp_path / "chinese")
    expected = hf_sentiment.report(source, named, by=f"shop{MARKUP}", language="en").to_html()
    assert download(desktop, "Report (HTML)").decode() == expected
    assert "Summary" in openpyxl.load_workbook(io.BytesIO(download(desktop, "Tables (Excel)"))).sheetnames
    labelled = csv.DictReader(download(desktop, "Labelled file").decode("utf-8-sig").splitlines())
    assert [row["predicted_label"] for row in labelled] == ["positive", "negative", "neutral"] * 4 + [""]


def test_progress_moves_in_a_small_file_and_removing_the_file_stops_the_work(desktop, stalling):
    upload(desktop, table(CHINESE * 100 + ["服务太慢。"] + CHINESE * 1_000))
    expect(desktop.locator("#progress b")).to_have_text(re.compile(r"^[1-9]\d?%$"))
    with desktop.expect_response(lambda response: "leave_queue" in (response.request.post_data or "")):
        desktop.get_by_role("button", name="Remove").click()
    expect(desktop.locator("#progress")).to_be_hidden()
    stalling.go.set()
    upload(desktop, table(CHINESE), "next.csv")
    expect(report(desktop)).to_contain_text("next.csv")
    assert stalling.scored < 3_000


def test_a_replaced_file_leaves_neither_its_report_nor_its_choices(desktop, stalling):
    upload(desktop, table(zip(CHINESE, CHINESE[::-1], strict=True), ("甲", "乙"), "gbk"), "first.csv")
    desktop.get_by_label("Encoding").select_option("gb18030")
    expect(desktop.locator("#encoding [selected]")).to_have_count(1)
    reads(desktop.get_by_role("alert"), "Several columns could hold the reviews. Choose the column of reviews above.")
    desktop.get_by_label("Column of reviews").select_option(index=2)
    expect(report(desktop)).to_contain_text("first.csv")

    upload(desktop, table([*CHINESE, "服务太慢。"]), "second.csv")
    expect(desktop.locator(".rows")).to_contain_text("review")
    assert desktop.locator("iframe, [data-download]").count() == 0
    upload(desktop, table(CHINESE), "third.csv")
    reads(desktop.locator("#progress"), "Waiting")
    stalling.go.set()
    expect(report(desktop)).to_contain_text("third.csv")
    assert CHINESE[0] in download(desktop, "Labelled file").decode()


def test_changing_the_model_reads_the_file_again(desktop):
    upload(desktop, table(ENGLISH))
    reads(desktop.get_by_role("alert"), "The model cannot read most of these texts")
    model = desktop.get_by_role("combobox", name="Model")
    model.select_option("english")
    expect(report(desktop).locator("dd", has_text="english")).to_be_visible()
    upload(desktop, table(ENGLISH * 667))
    reads(desktop.get_by_role("alert"), "has 2,001 rows, and the demo reads up to 2,000")
    upload(desktop, table(ENGLISH))
    expect(report(desktop)).to_be_visible()
    model.select_option("chinese")
    assert desktop.locator("iframe, [data-download]").count() == 0
    reads(desktop.get_by_role("alert"), "The model cannot read most of these texts")


def test_an_expired_upload_asks_for_the_file_again(desktop, demo):
    upload(desktop, content := table(CHINESE), "old.csv")
    expect(report(desktop)).to_be_visible()
    for path in set().union(*demo.temp_file_sets):  # what the hourly sweep deletes
        Path(path).unlink(missing_ok=True)
    desktop.get_by_role("button", name="Labelled file").click()
    reads(desktop.get_by_role("alert"), "has expired")
    with desktop.expect_response(lambda response: "leave_queue" in (response.request.post_data or "")):
        desktop.get_by_label("Column of reviews").select_option("review")
    reads(desktop.get_by_role("alert"), "has expired")
    upload(desktop, content, "old.csv")
    expect(report(desktop)).to_contain_text("old.csv")


@pytest.mark.parametrize("locale", ["zh-TW", "zh-Hans-CN"])
def test_other_kinds_of_chinese_get_chinese(visit, locale):
    with visit(locale=locale) as page:
        assert page.get_by_role("tab").all_inner_texts() == ["单条评论", "批量文件", "模型介绍"]


def test_on_a_phone_the_answer_comes_into_view_and_the_figures_are_legible(phone):
    classify(phone, "房间很干净。")
    reads(phone.locator(".verdict"), "正面")
    expect(phone.locator(".verdict")).to_be_in_viewport(ratio=1)
    assert sorted(phone.locator(".scores bdi").all_inner_texts()) == sorted(["正面", "中性", "负面"])
    assert "100.0%" not in phone.locator(".scores").inner_text()

    phone.get_by_role("button", name="English").first.click()
    phone.get_by_role("tab", name="The models").click()
    assert phone.locator("figure svg").first.bounding_box()["height"] > 150
    lines = phone.locator(".numbers .in-en").evaluate_all("all => all.map(each => each.getClientRects().length)")
    assert set(lines) == {1}
    assert phone.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    phone.get_by_role("button", name="中文").click()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table([(1, " "), (2, "")], ("id", "review")), "没有可分析的评论"),
        (b"<!doctype html><html><body>Sign in</body></html>", "不是评论表格"),
    ],
    ids=["blank", "web page"],
)
def test_a_refusal_is_in_the_pages_language(phone, content, message):
    upload(phone, content)
    reads(phone.get_by_role("alert"), message)
    expect(phone.get_by_role("alert")).to_be_in_viewport()
    assert not re.search("[a-z]{5}|--", phone.get_by_role("alert").inner_text())


def test_a_file_over_the_limit_is_refused_before_it_is_sent(phone, tmp_path):
    (large := tmp_path / "large.csv").write_bytes(bytes(20 * 2**20 + 1))
    phone.locator("#file-tab").click()
    phone.locator("input[type=file]").set_input_files(large)
    assert "超过了 20 MB 的上限" in phone.get_by_role("alert").inner_text()


def test_a_workbook_of_two_sheets_asks_which_and_the_language_switch_reaches_every_tab(phone):
    book = openpyxl.Workbook()
    for title, header, texts in [("一月", "评论", CHINESE), ("二月", "内容", CHINESE * 2)]:
        sheet = book.create_sheet(title)
        for text in [header, *texts]:
            sheet.append([text])
    book.save(content := io.BytesIO())
    upload(phone, content.getvalue(), "评论.xlsx")
    reads(phone.get_by_role("alert"), "请在上方选择工作表")
    phone.get_by_label("工作表").select_option("二月")
    expect(report(phone)).to_contain_text("6 条评论")
    assert phone.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    labelled = openpyxl.load_workbook(io.BytesIO(download(phone, "带标签的文件")))
    assert labelled["二月"]["B2"].value == "positive"

    phone.get_by_role("button", name="English").first.click()
    expect(report(phone)).to_contain_text("6 reviews")
    assert phone.locator("#text_column option").first.inner_text() == "内容 (automatic)"
    for tab, words in {"One review": "Classify", "A file": "Column of reviews", "The models": "Accuracy"}.items():
        phone.get_by_role("tab", name=tab).click()
        reads(phone.get_by_role("tabpanel"), words)
    assert phone.get_by_role("tabpanel").inner_text().isascii()
