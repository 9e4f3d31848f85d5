"""A missing glyph is a warning, which the test settings make an error."""

from matplotlib import font_manager

from scratchml import plots, tsp


def labels(names, path):
    tour = tsp.solve(tsp.Cities.from_xy([(0, 0), (1, 0), (0, 1)], names))
    figure = plots.route(tour, path, title=names[0])
    assert not any(text.get_parse_math() for text in figure.axes[0].texts)
    return [text.get_text() for text in figure.axes[0].texts]


def test_names_stay_text(tmp_path):
    names = [r"$\notacommand_{$", "$x_1$", "_a"]
    assert labels(names, tmp_path / "route.svg") == names


def test_chinese_names_use_a_font_that_has_them_or_become_numbers(tmp_path, monkeypatch):
    fonts = font_manager.fontManager.ttflist
    chinese = [
        font
        for font in fonts
        if font_manager.get_font(font.fname).get_char_index(ord("京")) and "Last" not in font.name
    ]
    names = ["北京", "Köln", "南京"]
    assert labels(names, tmp_path / "a.png") == (names if chinese else ["1", "Köln", "3"])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [f for f in fonts if f not in chinese])
    assert labels(names, tmp_path / "b.png") == ["1", "Köln", "3"]
