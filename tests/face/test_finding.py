"""The default detector: faces are found, and backgrounds are not."""

import numpy as np
import pytest

from painfeat.face._detection import cascade
from support.scenes import FACELESS, is_on, picture, placed


@pytest.mark.parametrize("name", FACELESS)
def test_no_background_passes_for_a_face(name):
    find = cascade()
    assert [find(np.rot90(picture(name), turns)) for turns in range(4)] == [None] * 4


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_face_that_is_not_upright_leaves_no_other_find(turns):
    assert cascade()(np.rot90(picture("astronaut.png"), turns)) is None


def test_the_london_faces_are_found_on_those_backgrounds(data):
    find, faces = cascade(), np.load(data / "faces-london" / "crops.npz")["frames"]
    scenes = (placed(face, FACELESS, 5000 + number) for number, face in enumerate(faces))
    assert np.mean([is_on(find(scene), square) for scene, square in scenes]) >= 0.98
