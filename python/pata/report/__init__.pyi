from ._control_plots import save_animation as save_animation, success_curve as success_curve
from ._drawing import save as save
from ._page import write as write, write_run as write_run
from ._plots import (
    GREY as GREY,
    ORANGE as ORANGE,
    configurations as configurations,
    draw_band as draw_band,
    latent_space as latent_space,
    learning_curve as learning_curve,
    save_frames as save_frames,
    sweep_curves as sweep_curves,
    task_errors as task_errors,
)
from ._round_plots import regions as regions, utilities as utilities
from ._study_plots import (
    plot_latent_space as plot_latent_space,
    plot_learning_curve as plot_learning_curve,
    plot_predictions as plot_predictions,
    plot_utility as plot_utility,
    plot_validation as plot_validation,
)
