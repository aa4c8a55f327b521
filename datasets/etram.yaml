# eTraM (Verma et al., CVPR 2024): the HDF5 archives of its static cameras, such as train_h5_1, unpacked into one folder.
# Run only on files built to that layout.
#   evyolo train etram.yaml path=FOLDER
train: "train*"
val: "val*"
test: "test*"
# Its eight classes, merged into the three that its baselines score.
names:
  0: pedestrian
  1: vehicle # car
  2: micromobility # bicycle
  3: vehicle # bus
  4: micromobility # motorbike
  5: vehicle # truck
  6: vehicle # tram
  7: micromobility # wheelchair
sensor: [1280, 720]
unlabelled: skip
protocol: 1mpx
