"""Label Studio to a box file, or back: python tools/label_studio.py IN OUT"""

import sys

from evyolo.labelling import convert_labels

print(convert_labels(sys.argv[1], sys.argv[2], "label-studio"))
