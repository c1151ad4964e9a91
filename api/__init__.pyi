from . import models as models
from .impl.errors import InputError as InputError
from .spec.errors import ClaimError as ClaimError
