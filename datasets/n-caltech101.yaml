# N-Caltech101 (Orchard et al., 2015), as Caltech101.zip unpacks. Run only on files built to that layout.
#   evyolo train n-caltech101.yaml path=FOLDER_THAT_HOLDS_Caltech101
train: Caltech101
hold_out: {val: 0.1, test: 0.1} # it has no official split
sensor: [240, 180] # the clips differ in size, up to this
encoding: {size: 120}
