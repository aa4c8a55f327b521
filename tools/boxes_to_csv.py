"""Write a label file as a table: python tools/boxes_to_csv.py x_bbox.npy x.csv"""

import sys
from pathlib import Path

from evyolo.io.labels import read_boxes, write_boxes

write_boxes(Path(sys.argv[2]), read_boxes(Path(sys.argv[1])))
