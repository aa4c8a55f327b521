# DSEC-Detection (Gehrig and Scaramuzza, Nature, 2024): events and object detections unpacked into one folder, as
# train/SEQUENCE/events/left/events.h5. Run only on files built to that layout.
#   evyolo train dsec-det.yaml path=FOLDER
train: train
test: test
hold_out: {val: 0.13} # whole sequences, and not those of the published validation list
names: [pedestrian, rider, car, bus, truck, bicycle, motorcycle, train]
sensor: [640, 480]
unlabelled: skip
protocol: coco
