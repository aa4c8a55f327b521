# A data set of your own. Copy this beside your recordings; docs/data.md explains every key.
train: train # a folder in which each recording x.raw or x.h5 has its labels in x_bbox.npy
val: val
test:
names: [car, pedestrian]

# sensor: [640, 480] # width and height, for files that do not record them
# encoding:
#   window_ms: 50
#   representation: histogram
#   size: 640
#   filters: {hot_pixel_hz: 1000}
