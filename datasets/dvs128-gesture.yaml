# DVS128 Gesture (Amir et al., IBM, CVPR 2017), as DvsGesture.tar.gz unpacks. Run only on files built to that layout.
#   evyolo train dvs128-gesture.yaml path=FOLDER_THAT_HOLDS_DvsGesture
train: DvsGesture/trials_to_train.txt
test: DvsGesture/trials_to_test.txt
hold_out: {val: 0.1} # of the training trials, so that the test trials choose no epoch
sensor: [128, 128]
names:
  1: hand clap
  2: right hand wave
  3: left hand wave
  4: right arm clockwise
  5: right arm counter-clockwise
  6: left arm clockwise
  7: left arm counter-clockwise
  8: arm roll
  9: air drums
  10: air guitar
  11: other
