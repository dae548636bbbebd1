"""The machine's Chromium, driven by Playwright. It can reach nothing but loopback and files."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 390, "height": 844}
_SWITCHES = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def page(size=DESKTOP):
    """Yield a page. Its list `outside` gets each other address that it has asked for in vain."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_SWITCHES)
        try:
            opened = browser.new_page(viewport=size)
            opened.outside = []

            def refuse(route):
                opened.outside.append(route.request.url)
                route.abort()

            opened.route(_is_outside, refuse)
            yield opened
        finally:
            browser.close()


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")


def _is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1")
