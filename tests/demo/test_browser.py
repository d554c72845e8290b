import csv
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

MARKUP = "<b id=planted>x</b> **y** ${7*7} {{7*7}} $z$ 😀"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, demo):
    """Opens the demo, and fails the test if the page asks any other host for anything."""
    elsewhere = []

    def block(route):
        elsewhere.append(route.request.url)
        route.abort()

    def open_page(**options):
        page = browser.new_page(**options)
        page.route(lambda url: not url.startswith(demo.local_url), block)
        page.goto(demo.local_url)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert elsewhere == []


def test_a_typed_review_is_explained_by_each_model_and_stays_text(visit, trained):
    page, text = visit(locale="en-US"), f"房間很乾淨。{MARKUP}"
    page.get_by_label("Review", exact=True).fill(text)
    page.get_by_role("button", name="Classify").click()
    labels = [trained(name).predict(text).label for name in ("textcnn", "albert-bilstm-attention-cnn")]
    expect(page.locator(".verdict")).to_have_text(labels)
    expect(page.locator(".marked")).to_have_text([text, text])
    expect(page.locator(".marked mark").first).to_be_visible()
    assert page.locator("#planted").count() == 0

    page.get_by_role("tab", name="The model").click()
    expect(page.locator(".headline").first).to_contain_text(f"{trained().record['reports']['test']['accuracy']:.1%}")


def test_a_gbk_file_is_labelled_in_chinese_on_a_phone(visit, trained, tmp_path):
    page = visit(locale="zh-CN", viewport={"width": 390, "height": 800})
    texts = ["房间很干净，住了两晚。", "早餐太差，我们坐火车来的。", "服务一般，没有开车。<b id=planted>x</b>"]
    upload = tmp_path / "评论.csv"
    upload.write_bytes("\n".join(["编号,评论", *(f"{n},{text}" for n, text in enumerate(texts))]).encode("gbk"))
    page.get_by_role("tab", name="批量文件").click()
    expect(page.get_by_text("评论文件")).to_be_visible()
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("3 条评论的标签分布")).to_be_visible()
    assert sorted(page.locator(".doubtful > bdi").all_inner_texts()) == sorted(texts)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    with page.expect_download() as download:
        page.get_by_text("下载标注结果").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    expected = [(text, trained().predict(text).label) for text in texts]
    assert [(row["评论"], row["predicted_label"]) for row in rows] == expected

    page.get_by_text("选项").click()
    page.get_by_label("评论所在的列").fill("<b id=planted>")
    page.get_by_role("button", name="标注文件").click()
    refusal = page.locator(".refusal")
    expect(refusal).to_contain_text("<b id=planted>")
    assert "uploads" not in refusal.inner_text()  # the server's own path
    expect(page.get_by_text("下载标注结果")).to_be_hidden()
