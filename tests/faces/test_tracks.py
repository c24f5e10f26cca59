import random

from hypothesis import given
from hypothesis import strategies as st

from mmsid.faces.tracks import follow
from tests.faces.videos import face


def tops(found):
    """Each track as the top edges of its boxes, by which these tests tell people apart."""
    return [[found[frame][i].box[1] for frame, i in track.items()] for track in follow(found)]


@given(st.lists(st.integers(10, 20), min_size=1, max_size=4, unique=True), st.integers(0, 99))
def test_each_person_has_one_track_and_the_most_persistent_leads(stays, seed):
    draw, found = random.Random(seed), {frame: [] for frame in range(20)}
    for person, stay in enumerate(stays):
        for frame in draw.sample(range(20), stay):
            left = 100 * person + frame + draw.uniform(-4, 4)
            found[frame].insert(draw.randint(0, 3), face(left, person, 50))
    expected = [[person] * stay for person, stay in enumerate(stays)]
    assert tops(found) == sorted(expected, key=len, reverse=True)


def test_of_equally_persistent_people_the_largest_leads():
    found = {frame: [face(0, 1, 40, 0.99), face(200, 2, 60)] for frame in range(4)}
    assert tops(found) == [[2] * 4, [1] * 4]


def test_a_large_false_box_on_a_hand_is_dropped():
    found = {frame: [face(100, 1, 50)] for frame in range(20)}
    for frame in range(6):
        found[frame].insert(0, face(110, 30, 90, 0.7))
    found[10] = [face(110, 90, 90, 0.7)]  # Here the face is missed.
    found[15].append(face(400, 5, 90))
    assert tops(found) == [[1] * 19]


def test_a_false_box_does_not_take_a_face_that_moves_onto_it():
    found = {frame: [face(20 * frame, 1, 50)] for frame in range(8)}
    found[2].append(face(60, 2, 50, 0.65))
    assert tops(found) == [[1] * 8]


def test_a_face_that_moves_far_between_distant_samples_keeps_its_track():
    assert tops({60 * step: [face(150 * step, 1, 50)] for step in range(5)}) == [[1] * 5]


def test_someone_who_enters_elsewhere_is_someone_else():
    found = {frame: [face(0, 1, 50)] if frame < 6 else [] for frame in range(100)}
    found |= {frame: [face(300, 2, 50)] for frame in range(95, 100)}
    assert tops(found) == [[1] * 6, [2] * 5]


def test_a_doubtful_face_counts_if_it_stays_or_is_all_there_is():
    assert tops({f: [face(0, 1, 50), face(200, 2, 30, 0.65)] for f in range(4)})[1] == [2] * 4
    assert tops({0: [face(0, 1, 50, 0.65)]}) == [[1]]
    assert tops({0: [face(0, 1, 50), face(200, 2, 90, 0.65)]}) == [[1]]
    assert tops({f: [face(0, 1, 50, 0.65)] if f == 3 else [] for f in range(9)}) == []
