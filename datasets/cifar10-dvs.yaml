# CIFAR10-DVS (Li et al., 2017), with its ten class archives unpacked side by side. Run only on files built to that layout.
#   evyolo train cifar10-dvs.yaml path=FOLDER
train: .
hold_out: {val: 0.1, test: 0.1} # it has no official split
sensor: [128, 128]
