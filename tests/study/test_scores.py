"""The scores of a validation are what their names say."""

import warnings

import numpy as np
import pandas
import pytest

import pata


def test_each_output_has_its_own_root_mean_square(tmp_path):
    y = np.array([[5.0, 6, 5.5, 6.2, 5.8, 9], [300, 340, 310, 390, 355, 320]]).T
    frame = pandas.DataFrame(y, columns=["strain", "stress"]).assign(x=[1, 2, 4, 5, 6, 3])
    errors = np.array([y[i] - np.delete(y, i, axis=0).mean(axis=0) for i in range(6)])
    expected = np.sqrt((errors**2).mean(axis=0))
    with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
        one = pata.Table(frame, config="x", outputs="strain").validate()
        both = pata.Table(frame, config="x", outputs="strain,stress").validate()
    scores = one.scores["average"]["zero_shot"]
    assert (scores["rmse"], scores["nrmse"]) == pytest.approx(expected[0] / [1, y[:, 0].std()])
    by_output = both.to_dict()["scores"]["average"]["zero_shot"]["rmse_by_output"]
    assert by_output == pytest.approx(dict(zip(frame, expected, strict=False)))
    titles, _, average, *_ = str(both).splitlines()
    assert "rmse strain" in titles
    assert average.split()[3:5] == [f"{value:.4g}" for value in expected]
