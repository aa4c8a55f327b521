# GEN1 automotive (de Tournemire et al., Prophesee, 2020), with its archives unpacked into one folder.
# Run only on files built to that layout.
#   evyolo train gen1.yaml path=FOLDER
train: "**/train"
val: "**/val"
test: "**/test"
names: [car, pedestrian]
sensor: [304, 240]
unlabelled: skip # a few recordings have no labels
protocol: gen1
# The settings that we would enter, not run:
#   torchrun --nproc-per-node 4 -m evyolo train gen1.yaml path=FOLDER --model yolo11m.yaml --epochs 60 batch=64 \
#     representation=stacked_histogram bins=5 memory_ms=4000 scale=0.5 translate=0.25 lr0=0.001
