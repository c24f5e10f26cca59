from mmsid.visualization.report import render_report
from mmsid.visualization.stress_curves import build_stress


def test_damage_grows_to_the_right_of_the_clean_level(stress):
    jpeg, _ = build_stress(stress).plots
    assert jpeg.ticks == [(0, "clean"), (50, "95"), (100, "75")]
    accuracy, auc = jpeg.lines
    assert accuracy.points == [(0, 10), (50, 30), (100, 50)]
    assert auc.points == [(0, 5), (50, 25), (100, 45)]
    assert accuracy.band == [(0, 14), (50, 34), (100, 54), (100, 46), (50, 26), (0, 6)]
    assert [100 - guide.points[0][1] for guide in jpeg.guides] == [50, 90, 95]


def test_series_share_a_plot_and_its_strengths(stress):
    _, mask = build_stress(stress).plots
    assert [label for _, label in mask.ticks] == ["clean", "0.25", "0.5", "0.75"]
    named = {line.name: [x for x, _ in line.points] for line in mask.lines if line.name}
    assert named == {"2 pixels": [0, 33.33, 100], "16 pixels": [0, 33.33, 66.67, 100]}


def test_a_factor_has_the_clean_level_in_place_of_1(stress):
    sweep = stress["sweeps"][0] | {"axis": "factor"}
    sweep["points"][0]["strength"], sweep["points"][1]["strength"] = 2, 0.5
    (plot,) = build_stress(stress | {"sweeps": [sweep]}).plots
    assert plot.ticks == [(0, "0.5"), (50, "clean"), (100, "2")]
    assert plot.lines[0].points == [(0, 50), (50, 10), (100, 30)]


def test_undefined_rates_are_not_drawn(stress):
    for rates in (stress["clean"], *stress["sweeps"][0]["points"]):
        rates |= {"auc": None, "auc_ci": None}
    assert [line.name for line in build_stress(stress).plots[0].lines] == ["Bal.ACC"]


def test_the_page_has_the_curves_and_their_labels_stay_text(summary_of, stress):
    stress["sweeps"][1] |= dict.fromkeys(("title", "axis", "series"), "<b>\udcff")
    page = render_report(summary_of({"a": (2, 2)}), "A run", stress=stress).encode().decode()
    assert "<figcaption>JPEG<" in page
    assert "70.0 <small>[66.0, 74.0]" in page
    assert "<b>" not in page


def test_the_section_says_how_many_were_perturbed(stress):
    about = build_stress(stress | {"real": 3, "fake": 1200, "unit": "videos"}).about
    assert about.startswith("3 real and 1,200 fake videos of data")
