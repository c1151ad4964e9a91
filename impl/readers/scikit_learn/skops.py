"""skops files, which hold data and the names of types, and no code."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile

from treelemma.impl.ensemble.errors import Damaged
from treelemma.impl.errors import InputError

MOST_BYTES = 2**34  # Unpacked.
# Beyond what skops trusts. It distrusts the trees because scikit-learn follows their indices unchecked;
# we check every index before the model is asked for a prediction.
TRUSTED = [
    "functools.partial",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
]


def load(data: bytes) -> Any:
    try:
        from skops import io
    except ImportError as error:
        raise InputError("Reading a skops file takes skops. Run `pip install skops`.") from error
    try:
        with ZipFile(BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise InputError(f"The file unpacks to over {MOST_BYTES >> 30} GiB. Use a smaller model.")
        return io.loads(data, trusted=TRUSTED)
    except InputError:
        raise
    except io.exceptions.UntrustedTypesFoundException as error:
        others = ", ".join(sorted(set(io.get_untrusted_types(data=data)) - set(TRUSTED)))
        raise InputError(
            f"The skops file holds types that are not trusted: {others}. If you trust them, load it with "
            "skops yourself, and give the object to treelemma.read_model."
        ) from error
    except Exception as error:  # The archive, skops and each type's own restoring all raise their own kinds.
        raise Damaged(str(error)) from error
