import numpy as np

from fewlabels.workbench.painting import usual_channels


def test_a_large_panel_opens_on_the_nucleus_and_the_markers_that_tell_cells_apart():
    names = ("AR", "CD3", "CD4", "CD8", "DAPI", "ER", "PanCK", "VIM")
    sample = np.random.default_rng(0).poisson(0.01, (4000, len(names)))
    # ER shows nothing that the nucleus does not.
    sample[::2, [4, 5]] += 50
    sample[:2000, 6] += 40
    sample[3000:, 7] += 900
    assert [names[channel.place] for channel in usual_channels(sample, names) if channel.on] == ["DAPI", "PanCK", "VIM"]
