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
