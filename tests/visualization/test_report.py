import html
import re

from mmsid.io.predictions import Prediction
from mmsid.visualization.report import render_report


def cells(page):
    """The text of each row of the table."""
    return [
        html.unescape(re.sub(r"<small>.*?</small>|<[^>]*>", " ", row)).split()
        for row in re.findall(r"<tr.*?</tr>", page, re.DOTALL)
    ]


def test_the_page_holds_the_table_and_every_broken_file(summary_of):
    broken = [Prediction(f"{i}.png", 1, "a", error="empty") for i in range(30)]
    summary = summary_of({"a": (20, 60), "b": (20, 0)}, broken, absent=["Ojha"])
    page = render_report(summary, "A run", ["Only a demo."], {"Model": "safe"})
    _, header, a, b, *_ = cells(page)
    assert header[:5] == ["Subset", "Bal.ACC", "AUC", "ACC", "AP"]
    assert a == ["a", "50.0", "50.0", "75.0", "75.0", "0.0", "100.0", "20", "60", "0", "30"]
    assert b[:5] == ["b", "-", "-", "0.0", "-"]
    assert all(f">{row.path}<" in page for row in broken)
    before_table = page[page.index("<body>") : page.index("<table>")]
    assert all(text in before_table for text in ("A run", "Only a demo.", "safe", "Ojha"))


def test_text_from_outside_stays_text(summary_of):
    name = '<img src="x">\udcff'
    broken = [Prediction(name, 0, name, error=name)]
    summary = summary_of({f"{name}/{name}": (1, 1)}, broken, absent=[name])
    page = render_report(summary, name, [name], {name: name}).encode().decode()
    assert "<img" not in page
    assert html.unescape(page).count(r'<img src="x">\xff') == 18


def test_the_page_loads_nothing_else(summary_of):
    page = render_report(summary_of({"a": (1, 1)}), "A run")
    assert not re.search(r"src=|href=|url\(|@import|<script", page)


def test_the_page_has_intervals_operating_points_and_plots(summary_of):
    page = render_report(summary_of({"a": (20, 20)}), "A run")
    *_, header, row = cells(page)
    assert dict(zip(header, row, strict=True)) == {
        **{"Subset": "a", "0.1%": "-", "1%": "-", "5%": "0.0", "95%": "0.0", "98%": "0.0"},
        **{"99%": "0.0", "EER": "50.0", "ECE": "23.1"},
    }
    assert re.search(r"100.0 <small>\[8\d.\d, 100.0\]</small>", page)
    titles = re.findall(r"<figcaption>(.*?)<", page)
    assert titles == ["ROC", "Precision and recall", "Scores", "Reliability"]


def test_one_class_has_only_its_scores_plotted(summary_of):
    page = render_report(summary_of({"a": (5, 0)}), "A run")
    assert re.findall(r"<figcaption>(.*?)<", page) == ["Scores"]


def test_a_failed_audit_is_announced_above_the_table(summary_of, audit):
    summary = summary_of({"a": (1, 1)})
    above, below = render_report(summary, "A run", audit=audit).split("<table>", 1)
    assert "a shortcut or a leak" in above
    assert ["size", "8x8", "100%", "-", "75.0", "(55.0", "to", "90.0)"] in cells(below)
    assert "test/a.png repeats train/a.png" in below
    assert "a shortcut or" not in render_report(summary, "A run", audit=audit | {"passed": True})


def test_names_in_the_audit_the_mistakes_and_the_config_stay_text(summary_of, audit):
    name = '<img src="x">\udcff'
    audit |= {"data": name, "findings": [name], "broken": [{"path": name, "error": name}]}
    summary = summary_of({"a": (1, 1)}, [Prediction(name, 1, "a", -1.0)])
    page = render_report(summary, "A run", audit=audit, config=f"a\n{name}", thumbnails=True)
    assert "<img" not in page.encode().decode()
    assert html.unescape(page).count(r'<img src="x">\xff') == 6
