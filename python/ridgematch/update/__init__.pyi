from .admission import Admission as Admission
from .capacity import POLICIES as POLICIES
from .capacity import Capacity as Capacity
from .stream import Stream as Stream
from .stream import simulate as simulate
from .supervised import augment as augment
from .supervised import batch as batch
