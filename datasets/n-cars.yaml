# N-CARS (Sironi et al., Prophesee, CVPR 2018), as its two archives unpack. Run only on files built to that layout.
#   evyolo train n-cars.yaml path=Prophesee_Dataset_n_cars
train: n-cars_train
test: n-cars_test
hold_out: {val: 0.1}
sensor: [120, 100] # the clips differ in size, up to this
