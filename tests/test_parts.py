"""Kernels never read an array that Python has let go."""

import gc
import weakref

import numpy as np
import pytest

from pc_gym.domains.taxonomy.constraints.triplets import Triplets
from pc_gym.round.certificate import Certificate


def test_a_rebound_field_is_seen_through_another_part():
    triplets = Triplets(9, 3)
    triplets.add(0, 1, 2, 0)
    old = weakref.ref(triplets.rows.items)
    triplets.rows.items = np.tile(triplets.rows.items, (2, 1))
    assert old() is None and triplets.add(3, 4, 5, 0)
    assert triplets.rows.items[:2].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_field_keeps_its_type():
    certificate = Certificate(0.1, 0.1, 4)
    certificate.begin(0)
    for wrong in (np.zeros(4), np.zeros(8, np.int32)[::2]):
        with pytest.raises(TypeError):
            certificate.passed = wrong
    assert certificate.passed.dtype == np.int32


def test_a_method_keeps_its_arrays_alive_and_no_longer():
    certificate = Certificate(0.1, 0.1, 4)
    begin, array = certificate.begin, weakref.ref(certificate.passed)
    gc.disable()
    try:
        del certificate
        assert array() is not None
        del begin
        assert array() is None
    finally:
        gc.enable()
