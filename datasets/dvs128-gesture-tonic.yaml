# DVS128 Gesture as tonic downloads it. Run only on files built to that layout.
#   evyolo train dvs128-gesture-tonic.yaml path=DVSGesture
# For SpikingJelly's copy, set `train: events_np/train` and `test: events_np/test`.
train: ibmGestureTrain
test: ibmGestureTest
hold_out: {val: 0.1}
sensor: [128, 128]
names:
  0: hand clap
  1: right hand wave
  2: left hand wave
  3: right arm clockwise
  4: right arm counter-clockwise
  5: left arm clockwise
  6: left arm counter-clockwise
  7: arm roll
  8: air drums
  9: air guitar
  10: other
