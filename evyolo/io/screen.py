"""A window on the screen. It is Tk's, since the OpenCV that evyolo installs has none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from evyolo.errors import reword


@contextmanager
def screen(title: str, on_close: Callable[[], object]) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that shows a BGR picture. Closing the window, Esc and q call `on_close`."""
    with reword("--show needs Python's tkinter, which Debian has as python3-tk", ImportError):
        import tkinter
    with reword("--show needs a display; without one, use --video", tkinter.TclError):
        window = tkinter.Tk()
    window.title(title)
    window.protocol("WM_DELETE_WINDOW", on_close)
    for key in ("<Escape>", "q"):
        window.bind(key, lambda _: on_close())
    image = tkinter.PhotoImage(master=window)
    tkinter.Label(window, image=image, borderwidth=0).pack()

    def show(picture: np.ndarray) -> None:
        image.configure(data=cv2.imencode(".ppm", picture)[1].tobytes(), width=picture.shape[1], height=len(picture))
        window.update()

    try:
        window.update()
        yield show
    finally:
        window.destroy()
