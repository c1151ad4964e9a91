from . import models as models
from .impl.errors import InputError as InputError
from .jobs.enumerate import enumerate_bagging as enumerate_bagging
from .jobs.enumerate.result import Enumeration as Enumeration
from .spec.errors import ClaimError as ClaimError
from .tables import Reading as Reading
