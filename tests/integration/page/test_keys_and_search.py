"""The search box, the keyboard and the browser's history."""

from playwright.sync_api import expect

from tests.support.page import PHONE, distinct_lines, is_on_top, refresh, rows, texts
from tests.support.state import LEDGER, POOL

MAIL = "Sent the weekly mail to <*>"


def test_what_search_finds(shop, visit):
    shop.count(["INFO 库存不足，订单 7 已取消"])
    page = visit(shop.url)
    for search, found in {
        "运单": ["订单 <NUM> 已生成运单"],
        "till today": ["Order <NUM> placed today"],
        "WARN": [POOL],
        "2027-01-05T10:00:00Z INFO Sent the weekly mail to zoe": [MAIL],
        '"ledger is"': [LEDGER],
        '"is ledger"': [],
        "库存不足，订单": ["库存不足，订单 <NUM> 已取消"],
    }.items():
        page.get_by_label("Search").fill(search)
        expect(texts(page), search).to_have_text(found)


def test_an_id_that_no_template_has_leads_to_its_request(page):
    page.get_by_label("Search").fill("req-7f3a9c21")
    page.get_by_role("link", name="Find the lines of this request").click()
    page.wait_for_url("**/#tab=lines&request=req-7f3a9c21")


def test_the_box_and_the_list_agree(page):
    box = page.get_by_label("Search")
    box.press_sequentially("weekly")
    page.wait_for_url("**/#search=weekly")
    expect(texts(page)).to_have_text([MAIL])
    page.go_back()
    expect(box).to_have_value("")
    expect(rows(page)).to_have_count(9)
    page.go_forward()
    expect(box).to_have_value("weekly")
    expect(texts(page)).to_have_text([MAIL])

    box.select_text()
    page.keyboard.type("ledger")
    page.keyboard.press("Tab")
    refresh(page)
    expect(texts(page)).to_have_text([LEDGER])
    expect(box).to_have_value("ledger")


def test_search_filters_and_order_are_kept_in_the_address(page):
    page.get_by_label("Search").fill("运单")
    page.get_by_role("combobox", name="Service").select_option("till")
    expect(page.get_by_text("No template matches")).to_be_visible()
    page.get_by_label("Search").fill("order")
    expect(texts(page)).to_have_count(2)
    for order in ("ascending", "descending"):
        page.get_by_role("button", name="Template").click()
        expect(page.locator("#templates th.text")).to_have_attribute("aria-sort", order)
    page.reload()
    expect(texts(page)).to_have_text(["Order <NUM> placed today", "Order <NUM> placed"])
    expect(page.get_by_role("combobox", name="Service")).to_have_value("till")


def test_the_keyboard_is_enough(page):
    for key in ("j", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail-text")).to_have_text(POOL)
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("k")
    expect(page.locator("#detail-text")).to_have_text(LEDGER)
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(texts(page).first).to_be_focused()
    page.keyboard.type("/weekly")
    page.keyboard.press("Escape")
    expect(texts(page)).to_have_text([MAIL])
    page.keyboard.press("j")
    expect(texts(page)).to_be_focused()
    expect(page.get_by_label("Search")).to_have_value("weekly")


def test_the_keys_keep_the_place_after_scrolling(site, visit):
    site.count(distinct_lines(50))
    page = visit(site.url)
    expect(rows(page)).to_have_count(50)
    page.keyboard.press("j")
    page.evaluate("scrollTo(0, 800)")
    page.keyboard.press("j")
    assert is_on_top(page.locator("tbody a:focus"))
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("Escape")
    assert 700 < page.evaluate("scrollY") <= 800


def test_the_focus_stays_in_view_when_its_control_goes(site, visit):
    site.count(distinct_lines(120))
    page = visit(f"{site.url}/#search=nothing+like+it")
    page.get_by_role("link", name="Clear the filters").press("Enter")
    expect(page.get_by_role("button", name="All")).to_be_focused()
    for shown in (50, 100):
        expect(rows(page)).to_have_count(shown)
        page.get_by_role("button", name="Show more").press("Enter")
        expect(texts(page).nth(shown)).to_be_focused()
        assert is_on_top(texts(page).nth(shown))
    page.get_by_label("Search").fill("kakan")
    page.get_by_role("button", name="Clear", exact=True).press("Enter")
    expect(page.get_by_label("Search")).to_be_focused()


def test_the_focus_does_not_go_behind_a_phones_detail(shop, visit):
    page = visit(shop.url, PHONE)
    texts(page).first.press("Enter")
    expect(page.locator("#detail")).to_be_focused()
    for _ in range(4):
        page.keyboard.press("Shift+Tab")
        expect(page.locator("main :focus")).to_have_count(0)
    page.get_by_role("button", name="Close").press("Enter")
    expect(texts(page).first).to_be_focused()
