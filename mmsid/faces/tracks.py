"""Follow faces from one sampled frame to the next, and drop the boxes that are no one's face."""

import math
from collections.abc import Mapping, Sequence

from mmsid.faces.detection import Detection

# For each frame in which a person is seen, the index of their face among its detections.
Track = dict[int, int]

# A detector is seldom wrong above this score; boxes on hands lie below it.
_SURE = 0.8
# How far a face may be from where it was last seen, in face sides, and how much further a sure
# one may be for each frame between two samples.
_REACH, _REACH_A_FRAME = 0.75, 0.1
_FEW = 3


def follow(found: Mapping[int, Sequence[Detection]]) -> list[Track]:
    """Return a track for each person: the most persistent first, and of equals the largest.

    Args:
        found: The detections of every sampled frame, by its index, empty ones included.
    """

    def faces(track: Track) -> list[Detection]:
        return [found[frame][index] for frame, index in track.items()]

    sure: list[Track] = []
    unsure: list[Track] = []
    for track in _link(found):
        (sure if any(face.score >= _SURE for face in faces(track)) else unsure).append(track)
    # Beside a clear face, a glimpse is a false box, and so is a doubtful face that does not stay.
    longest = max(map(len, sure), default=0)
    least_unsure = max(_FEW, len(found) / 2) if sure else min(_FEW, len(found))
    kept = [track for track in sure if len(track) >= min(_FEW, longest / 10)]
    kept += [track for track in unsure if len(track) >= least_unsure]
    return sorted(kept, key=lambda track: (-len(track), -sum(face.side for face in faces(track))))


def _link(found: Mapping[int, Sequence[Detection]]) -> list[Track]:
    """Give each detection to the nearest track within reach, or start a track with it."""
    tracks: list[Track] = []
    previous = 0
    for frame in sorted(found):
        pairs = []
        for number, track in enumerate(tracks):
            seen = next(reversed(track))
            last = found[seen][track[seen]]
            for index, face in enumerate(found[frame]):
                gap = last.distance(face) + abs(math.log2(last.side / face.side))
                doubtful = min(last.score, face.score) < _SURE
                if gap <= _REACH + (0 if doubtful else _REACH_A_FRAME * (frame - previous)):
                    # Neither a false box nor a lapsed track should take a face from its person.
                    pairs.append((gap + _REACH * (doubtful + (seen != previous)), number, index))
        free = set(range(len(found[frame])))
        for _, number, index in sorted(pairs):
            if index in free and frame not in tracks[number]:
                tracks[number][frame] = index
                free.remove(index)
        tracks += [{frame: index} for index in sorted(free)]
        previous = frame
    return tracks
