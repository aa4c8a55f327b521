"""YOLO to a box file, or back: python tools/yolo.py IN OUT"""

import sys

from evyolo.labelling import convert_labels

print(convert_labels(sys.argv[1], sys.argv[2], "yolo"))
