from .figures import check_figure_path as check_figure_path
from .figures import save_figure as save_figure
from .matching import plot_match as plot_match
from .minutiae import plot_template as plot_template
from .rates import plot_cmc as plot_cmc
from .rates import plot_det as plot_det
from .rates import plot_histogram as plot_histogram
from .rates import plot_roc as plot_roc
