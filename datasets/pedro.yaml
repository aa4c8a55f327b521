# PEDRo (Boretti et al., CVPRW 2023): the folders numpy and yolo, side by side. Run on five of its samples.
#   evyolo train pedro.yaml path=FOLDER
train: numpy/train
val: numpy/val
test: numpy/test
names: [person]
sensor: [346, 260]
columns: [t, x, y, p]
time_unit: us
encoding: {window_ms: 40} # a sample is one window
protocol: coco
