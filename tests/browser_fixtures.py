"""Opens the pages that the grader writes in headless Chromium."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, Route, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    """The Chromium on PATH, or else the one that `playwright install` fetched."""
    with sync_playwright() as playwright:
        found = next(
            filter(None, map(shutil.which, (*_NAMES, playwright.chromium.executable_path))), None
        )
        if found is None:
            pytest.skip("No Chromium was found on PATH, so reports were not tested in a browser.")
        with playwright.chromium.launch(executable_path=found) as chromium:
            yield chromium


@pytest.fixture
def open_page(browser: Browser) -> Iterator[Callable[[Path], Page]]:
    """Opens a file. A console error or a request fails the test, on loading or at any later time.

    Following a link to another file is not a request; anything else is refused before it is sent.
    """
    faults: list[str] = []

    def on_request(route: Route) -> None:
        if route.request.is_navigation_request() and route.request.url.startswith("file:"):
            route.continue_()
        else:
            faults.append(f"request: {route.request.url}")
            route.abort()

    def on_console(message: ConsoleMessage) -> None:
        if message.type == "error":
            faults.append(f"console error: {message.text}")

    with browser.new_context() as context:
        context.route("**/*", on_request)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(f"script error: {error.error}"))

        def open_file(path: Path) -> Page:
            page = context.new_page()
            page.goto(path.resolve().as_uri())
            assert not faults, faults
            return page

        yield open_file
    assert not faults, faults
