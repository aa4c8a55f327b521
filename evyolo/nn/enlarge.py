"""Small frames for networks that were designed on photographs."""

import math

from torch import Tensor, nn

from evyolo.nn import Shape

_STRIDE = 32
_LEAST_SIDE = 96


class Enlarge(nn.Module):
    """Those networks shrink a picture 32 times, so repeat a small one's pixels, and pad to whole strides."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.zoom = math.ceil(_LEAST_SIDE / max(shape.height, shape.width))
        self.height, self.width = (
            _STRIDE * math.ceil(side * self.zoom / _STRIDE) for side in (shape.height, shape.width)
        )
        self.pad = nn.ZeroPad2d((0, self.width - shape.width * self.zoom, 0, self.height - shape.height * self.zoom))

    def forward(self, clips: Tensor) -> Tensor:
        return self.pad(nn.functional.interpolate(clips, scale_factor=self.zoom) if self.zoom > 1 else clips)
