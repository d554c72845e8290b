import shutil
from pathlib import Path

import pytest

import hf_sentiment

playwright = pytest.importorskip("playwright.sync_api")
SAMPLE = Path(__file__).parents[2] / "examples" / "cafes.csv"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_a_phone_and_fetches_nothing(keywords, tmp_path):
    found = hf_sentiment.report(SAMPLE, keywords(), by="shop")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for language in ("en", "zh"):
            address = found.save(tmp_path / f"{language}.html", language=language).as_uri()
            page, requests = browser.new_page(viewport={"width": 340, "height": 700}), []
            page.on("request", lambda request, requests=requests: requests.append(request.url))
            page.goto(address)
            assert requests == [address]
            assert page.evaluate("document.documentElement.scrollWidth") == 340
            assert "air conditioning" in page.locator(".findings li", has_text="Old Town").first.inner_text()
            assert page.locator(".plot svg").bounding_box()["height"] > 150
