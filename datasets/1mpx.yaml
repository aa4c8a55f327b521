# 1 Megapixel automotive (Perot et al., Prophesee, NeurIPS 2020), with its archives unpacked into one folder.
# Run only on files built to that layout.
#   evyolo train 1mpx.yaml path=FOLDER
train: "train*"
val: "val*"
test: "test*"
names: [pedestrian, two wheeler, car]
class_map: {3: null, 4: null, 5: null, 6: null} # truck, bus, traffic sign and traffic light are not scored
sensor: [1280, 720]
unlabelled: skip
protocol: 1mpx
# The settings that we would enter, not run. `fraction` takes every fourth frame, as neighbours are much alike.
#   torchrun --nproc-per-node 4 -m evyolo train 1mpx.yaml path=FOLDER --model yolo11m.yaml --epochs 30 batch=64 \
#     representation=stacked_histogram bins=5 memory_ms=2000 scale=0.5 translate=0.25 lr0=0.001 fraction=0.25
