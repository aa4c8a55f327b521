"""A small convolutional classifier, which sees a clip's frames as channels."""

from torch import nn

from evyolo.nn import Shape

_FIRST_CHANNELS = 32
_LARGEST_FIRST_MAP = 48
_LARGEST_LAST_MAP = 12


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.SiLU(True))


def small_cnn(shape: Shape, width: float) -> nn.Sequential:
    """Stages halve the sides and double the channels, until the last cells each see most of the frame."""
    side, channels = max(shape.height, shape.width), max(8, round(_FIRST_CHANNELS * width))
    stride = 2 if side > _LARGEST_FIRST_MAP else 1
    layers, side, most = [convolution(shape.steps * shape.channels, channels, stride)], -(-side // stride), 8 * channels
    while side > _LARGEST_LAST_MAP or len(layers) < 5:
        wider = min(2 * channels, most)
        layers += [convolution(channels, wider, 2 if side > 4 else 1), convolution(wider, wider)]
        side, channels = -(-side // 2), wider
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, shape.classes))
