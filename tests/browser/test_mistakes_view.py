import pandas as pd
from helpers import binary

import reportgen


def test_a_reader_picks_a_cell_searches_it_and_pages_by_keyboard(open_page):
    frame = binary().assign(text=[f"</script><b>note {row}." for row in range(400)])
    reportgen.build(frame, show="text", baseline=binary(model=1), rows="rows.csv", output="r.html")
    rows = pd.read_csv("rows.csv").sort_values("confidence", ascending=False)
    page = open_page("r.html")
    view = page.locator("#mistakes-view")
    texts = view.locator("li bdi")
    assert texts.all_inner_texts() == list(rows.text[rows.change == "broken"][:10])

    missed = list(rows.text[(rows.truth == 1) & ~rows.correct])
    page.locator("[data-columns] path").nth(1).click(force=True)
    assert f"All {len(missed)} are here" in view.get_by_role("status").inner_text()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert texts.all_inner_texts() == missed[:50]
    view.get_by_label("Search").fill(missed[-1].upper())
    assert texts.all_inner_texts() == missed[-1:]


def test_a_failed_question_is_listed_with_no_figure(open_page):
    frame = pd.DataFrame({"id": range(40), "passed": [False, True, True, True] * 10})
    reportgen.build(frame, correct="passed", output="r.html")
    listed = open_page("r.html").locator("#mistakes-view li").all_inner_texts()
    assert sorted(listed) == sorted(f"id {number}" for number in range(0, 40, 4))
