# N-MNIST (Orchard et al., 2015), as Train.zip and Test.zip unpack. Run on 900 of its clips.
#   evyolo train n-mnist.yaml path=FOLDER
train: Train
test: Test
hold_out: {val: 0.05}
sensor: [34, 34]
