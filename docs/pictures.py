"""Draw the docs' pictures from simulated events.

python docs/pictures.py [DEMO.mp4]
"""

import sys
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

import evyolo
from evyolo import render
from evyolo.simulate.camera import Camera
from evyolo.simulate.scene import Scene
from evyolo.simulate.street import Street

FOLDER = Path(__file__).with_name("pictures")
SENSOR, WINDOW_MS = (160, 112), 150


def simulated(noise_hz, hot_pixels=0):
    scene, random = Scene(SENSOR, [0, 1, 2], seed=12), np.random.default_rng(0)
    parts = list(Camera(threshold=0.12, noise_hz=noise_hz).watch(scene.pictures(2000 * WINDOW_MS)))
    t = np.arange(0, 2000 * WINDOW_MS, 2000)
    for x, y in random.integers(SENSOR, size=(hot_pixels, 2)):
        parts.append(evyolo.Events(t, np.full_like(t, x), np.full_like(t, y), np.ones_like(t), *SENSOR))
    events = evyolo.Events.concatenate(parts)
    return events[np.argsort(events.t, kind="stable")]


def tiles(events, caption, **settings):
    """The second window, as one picture for each time bin."""
    data = list(evyolo.frames(events, WINDOW_MS, **settings))[1].data
    for index, pair in enumerate(data.reshape(-1, 2, *data.shape[1:])):
        picture = render.draw_events(pair, zoom=2 * settings.get("downscale", 1))
        render.draw_note(picture, caption if len(data) == 2 else f"{caption}, pair {index}")
        yield picture


def save(name, pictures):
    sheet = Image.fromarray(render.contact_sheet(pictures, columns=3)[..., ::-1])
    sheet.quantize(128).save(FOLDER / name, optimize=True)


def representations():
    events, pictures = simulated(0.3), []
    pictures += tiles(events, "histogram", max_count=20)
    pictures += tiles(events, "histogram, downscale 4", max_count=20, downscale=4)
    pictures += tiles(events, "binary", representation="binary")
    for name in ("stacked_histogram", "voxel_grid", "signed_voxel_grid"):
        pictures += tiles(events, name, representation=name, bins=3, max_count=20)
    pictures += tiles(events, "difference", representation="difference", max_count=20)
    pictures += tiles(events, "time_surface", representation="time_surface")
    pictures += tiles(events, "two_kernel_surface", representation="two_kernel_surface", max_count=20)
    save("representations.png", pictures)


def filters():
    events = simulated(0.6, hot_pixels=60)
    chosen = {"roi": [20, 10, 100, 80], "hot_pixel_hz": 300, "refractory_us": 10_000, "background_us": 5000}
    pictures = [*tiles(events, "no filter", max_count=20)]
    for key, value in chosen.items():
        pictures += tiles(events, f"{key}: {value}", max_count=20, **{key: value})
    pictures += tiles(events, "hot pixels and background", max_count=20, hot_pixel_hz=300, background_us=5000)
    for chosen in ({"densest": 0.333}, {"cluster_px": 2}):
        pictures += tiles(
            events,
            "hot pixels and {}: {}".format(*next(iter(chosen.items()))),
            max_count=20,
            hot_pixel_hz=300,
            **chosen,
        )
    save("filters.png", pictures)


def memory():
    street = Street(SENSOR, 10_000_000, seed=3, shakes=0)
    events = evyolo.Events.concatenate(list(Camera().watch(street.pictures())))
    frame = list(evyolo.frames(events, memory_ms=4000))[131]
    pictures = [cv2.cvtColor(cv2.resize(street.picture(frame.t), None, fx=2, fy=2), cv2.COLOR_GRAY2BGR)]
    pictures += [render.draw_events(pair, zoom=2) for pair in (frame.data[:2], frame.data[2:])]
    for picture, caption in zip(pictures, ("scene", "window", "memory"), strict=True):
        render.draw_note(picture, caption)
    save("memory.png", pictures)


def animation(video):
    with av.open(video) as container:
        frames = [frame.to_image().resize((432, 288)) for frame in container.decode(video=0)][:70]
    palette = frames[0].quantize(16, Image.Quantize.FASTOCTREE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(FOLDER / "demo.gif", save_all=True, append_images=frames[1:], duration=50, loop=0)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    representations()
    filters()
    memory()
    for path in sys.argv[1:]:
        animation(path)
