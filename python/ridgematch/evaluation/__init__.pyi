from .api import evaluate as evaluate
from .verification import Curve as Curve
from .verification import Evaluation as Evaluation
from .verification import OperatingPoint as OperatingPoint
from .verification import Roc as Roc
