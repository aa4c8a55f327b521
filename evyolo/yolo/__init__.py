"""Subclasses of ultralytics' dataset, trainer, validator and predictor. Nothing else imports ultralytics."""

import os
from unittest.mock import patch

from evyolo.errors import quietly

# Ultralytics reads these once, on import: no look-up of a host, no telemetry, no auto-install. It also sets
# OMP_NUM_THREADS=1 there. The user's environment is as it was afterwards.
with patch.dict(os.environ, YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0"), quietly():
    import torch  # noqa: F401
    import ultralytics.utils.events  # noqa: F401
