"""What a reader does with the report in a browser."""

import csv
from urllib.parse import quote


def watched(page, file, faults):
    """The page, whose requests, errors and stray scripts are added to ``faults``."""
    own = (file.as_uri(), "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.set_default_timeout(120_000)
    return page


def settled(block):
    block.page.wait_for_function("block => block.ariaBusy !== 'true'", arg=block.element_handle())
    return block


def table(page, name):
    return settled(page.locator(f"main [data-table={name}]"))


def oncoplot(page):
    return settled(page.locator("main .oncoplot"))


def filled(page, *, folds=False):
    """The page with every block drawn, without waiting for the reader to reach it."""
    if folds:
        page.evaluate("document.querySelectorAll('main details.fold').forEach((fold) => (fold.open = true))")
    page.evaluate("import('blocks').then((blocks) => blocks.fillAll())")
    return page


def view(page, heading):
    """The open view, once it is that of the named gene, tumour or search."""
    page.wait_for_function(
        "name => document.querySelector('#view[aria-busy=false]:not([hidden]) h1')?.textContent === name",
        arg=heading,
    )
    return page.locator("#view")


def go(page, kind, name):
    page.evaluate("hash => { location.hash = hash }", f"{kind}={quote(name, safe='')}")
    return view(page, name)


def column(block, number=1):
    return settled(block).locator(f"tbody td:nth-child({number})").all_text_contents()


def saved(block, label):
    """The file that a button of the block saves."""
    with block.page.expect_download() as started:
        block.get_by_role("button", name=label).first.click()
    return started.value


def downloaded(block):
    with saved(block, "Download").path().open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))
